package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Azure writes the times of a container's lines in one way, and those of its own in another.
const (
	lineTime   = "2006-01-02T15:04:05.0000000-07:00"
	noticeTime = "2006-01-02T15:04:05.00000"
)

type consoleLine struct {
	TimeStamp string
	Log       string
}

// console streams what one container writes, over its restarts, for as long as its replica is there.
func (st streams) console(c echo.Context) error {
	q, err := parseStreamQuery(c)
	if err != nil {
		return err
	}
	t, err := st.findContainer(c)
	if err != nil {
		return err
	}
	view := logView[telemetry.Line]{
		streamQuery: q, greeting: q.formatNotice(t.connecting()) + q.formatNotice(t.connected()), format: q.formatLine,
		shows: func(line telemetry.Line) bool { return line.Pod == t.pod && line.Container == t.Name },
	}
	query := telemetry.Query{Account: t.key.Account, Workload: t.key.ID}
	stored := st.platform.Telemetry.Logs(query)
	if view.sendTail(c, stored); !q.follow {
		return nil
	}
	if len(stored) > 0 {
		query.After = stored[len(stored)-1].Seq
	}
	follower := st.platform.Telemetry.FollowLogs(query)

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := st.server.UntilStopping(c)
	defer cancel()
	watching.Go(func() {
		defer follower.Close() // What it has queued is still sent.
		_ = st.platform.Engine.Await(ctx, func() bool {
			return !slices.ContainsFunc(st.Engine.Status(t.key).Pods, func(p workload.PodStatus) bool { return p.ID == t.pod })
		})
	})
	view.sendNew(ctx, c, func(ctx context.Context) ([]telemetry.Line, error) {
		batch, err := follower.Next(ctx)
		if batch.Gap {
			_, _ = c.Response().Write([]byte(q.formatNotice("Lines may be missing here: the app wrote them faster than they were read.")))
		}
		return batch.Items, err
	})
	return nil
}

func (t target) connecting() string {
	return fmt.Sprintf("Connecting to the container '%s'...", t.Name)
}

func (t target) connected() string {
	return fmt.Sprintf("Successfully Connected to container: '%s' [Revision: '%s', Replica: '%s']", t.Name, t.revision, t.replica)
}

func (q streamQuery) formatNotice(text string) string {
	now := time.Now().UTC().Format(noticeTime)
	if q.text {
		return now + "  " + text + "\n"
	}
	return jsonLine(consoleLine{now, text})
}

func (q streamQuery) formatLine(line telemetry.Line) string {
	if !q.text {
		return jsonLine(consoleLine{line.Time.UTC().Format(lineTime), line.Text})
	}
	source := "stdout"
	if line.Stderr {
		source = "stderr"
	}
	// az stops at the first byte that is not UTF-8.
	return fmt.Sprintf("%s %s F %s\n", line.Time.UTC().Format(time.RFC3339Nano), source, strings.ToValidUTF8(line.Text, "\uFFFD"))
}
