package display

import (
	"fmt"
	"net"
	"path"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api/gamelift"
)

// Fleet shows a GameLift fleet's game servers, and its game sessions with their players.
func (s *Screen) Fleet(fleet gamelift.FleetSummary) {
	if len(fleet.Servers) > 0 {
		s.section("Game servers")
		var rows [][]span
		for _, server := range fleet.Servers {
			rows = append(rows, []span{{plain, server.Compute}, {plain, server.State}})
		}
		s.table("  ", rows)
	}
	if len(fleet.Sessions) > 0 {
		s.section("Game sessions")
	}
	for _, session := range fleet.Sessions {
		facts := fmt.Sprintf("  %s  %d of %s  %s old  %s", net.JoinHostPort(session.Host, strconv.Itoa(session.Port)),
			session.Current, Count(session.Maximum, "player"), age(session.Created), session.Name)
		if session.Protected {
			facts += "  protected"
		}
		s.line(span{bold, "  " + path.Base(session.ID) + "  "}, sessionStatus(session.Status), span{faint, facts})
		var rows [][]span
		for _, player := range session.Players {
			rows = append(rows, []span{{plain, player.Player}, sessionStatus(player.Status), {faint, player.ID}})
		}
		s.table("    ", rows)
	}
}

func sessionStatus(status string) span {
	switch status {
	case "ACTIVE":
		return span{green, status}
	case "ERROR", "TIMEDOUT":
		return span{red, status}
	case "TERMINATED", "COMPLETED":
		return span{faint, status}
	}
	return span{yellow, status}
}
