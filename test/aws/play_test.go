package aws_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// startMatch places a game session as soon as a server is free, and returns it once it is ACTIVE.
func startMatch(t *testing.T, client *gamelift.Client, fleet *string) types.GameSession {
	t.Helper()
	return awaitSession(t, client, placeSession(t, client, fleet), types.GameSessionStatusActive)
}

func placeSession(t *testing.T, client *gamelift.Client, fleet *string) (session types.GameSession) {
	t.Helper()
	testkit.Eventually(t, "a free game server", func() bool {
		out, err := client.CreateGameSession(t.Context(), &gamelift.CreateGameSessionInput{FleetId: fleet, MaximumPlayerSessionCount: new(int32(2))})
		if _, full := errors.AsType[*types.FleetCapacityExceededException](err); full {
			return false
		}
		testkit.Must(t, err)
		session = *out.GameSession
		return true
	})
	return session
}

func awaitSession(t *testing.T, client *gamelift.Client, session types.GameSession, status types.GameSessionStatus) types.GameSession {
	t.Helper()
	testkit.Eventually(t, "the game session to be "+string(status), func() bool {
		session = must(t, client.DescribeGameSessions, gamelift.DescribeGameSessionsInput{GameSessionId: session.GameSessionId}).GameSessions[0]
		return session.Status == status
	})
	return session
}

// tell sends a packet to a session's fixtures/gameserver, and returns the socket for its answer.
func tell(t *testing.T, session types.GameSession, packet string) net.Conn {
	t.Helper()
	conn := testkit.Value(net.Dial("udp", net.JoinHostPort(*session.IpAddress, fmt.Sprint(*session.Port))))(t)
	t.Cleanup(func() { conn.Close() })
	testkit.Value(io.WriteString(conn, packet))(t)
	return conn
}

// ask returns the server's answer to a packet, or "" if there is none.
func ask(t *testing.T, session types.GameSession, packet string) string {
	t.Helper()
	conn, answer := tell(t, session, packet), make([]byte, 1500)
	testkit.Must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	n, _ := conn.Read(answer)
	return string(answer[:n])
}
