package azure

import (
	"cmp"
	"context"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	eventTime   = "2006-01-02 15:04:05.9999999 -0700 MST"
	eventSource = "ContainerAppController"
)

// systemLine is a line of the system log. Its names are null in the stream's own lines.
type systemLine struct {
	TimeStamp        string
	Type             string
	ContainerAppName *string
	RevisionName     *string
	ReplicaName      *string
	Msg              string
	Reason           string
	EventSource      string
	Count            int
}

func (st streams) appEvents(c echo.Context) error {
	a, err := read(st.service, c, apps, resourceID(c, appType))
	if err != nil {
		return err
	}
	if err := st.login.checkGrant(c, a.Workload); err != nil {
		return err
	}
	return st.events(c, telemetry.Query{Account: api.Account(c), Workload: a.Workload}, func(telemetry.Event) bool { return true })
}

// environmentEvents streams the events of an environment and its apps, those that are made later included.
func (st streams) environmentEvents(c echo.Context) error {
	e, err := read(st.service, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	if err := st.login.checkGrant(c, e.Workload); err != nil {
		return err
	}
	members := map[string]bool{e.Workload: true}
	return st.events(c, telemetry.Query{Account: api.Account(c)}, func(event telemetry.Event) bool {
		id := event.Workload.ID
		if _, known := members[id]; !known {
			_ = st.Store.View(api.Account(c), func(tx *state.Tx) error {
				a, err := lookUp(tx, appsByWorkload, id) // Another vendor's workload is not found.
				members[id] = err == nil && a.Domain == e.domain()
				return nil
			})
		}
		return members[id]
	})
}

func (st streams) events(c echo.Context, query telemetry.Query, shows func(telemetry.Event) bool) error {
	q, err := parseStreamQuery(c)
	if err != nil {
		return err
	}
	revisions := podRevisions{st.Engine, map[string]string{}}
	view := logView[telemetry.Event]{
		streamQuery: q, shows: shows,
		greeting: systemNotice("StartingGettingEvents", "Connecting to the events collector...") +
			systemNotice("ConnectedToEventsServer", "Successfully connected to events server"),
		format: func(e telemetry.Event) string { return formatEvent(e, revisions.of(e)) },
	}
	stored := st.platform.Telemetry.Events(query)
	if view.sendTail(c, stored); !q.follow {
		return nil
	}
	if len(stored) > 0 {
		query.After = stored[len(stored)-1].Seq
	}
	follower := st.platform.Telemetry.FollowEvents(query)
	defer follower.Close()
	ctx, cancel := st.server.UntilStopping(c)
	defer cancel()
	view.sendNew(ctx, c, func(ctx context.Context) ([]telemetry.Event, error) {
		batch, err := follower.Next(ctx)
		return batch.Items, err
	})
	return nil
}

// podRevisions remembers the revision of each pod that a stream has seen running.
type podRevisions struct {
	engine Engine
	byPod  map[string]string
}

// of returns "" for an event of the whole app, or of a pod that was gone before the stream began.
func (p podRevisions) of(e telemetry.Event) string {
	if _, known := p.byPod[e.Pod]; !known && e.Pod != "" {
		p.byPod[e.Pod] = ""
		for _, pod := range p.engine.Status(e.Workload).Pods {
			p.byPod[pod.ID] = pod.Revision
		}
	}
	return p.byPod[e.Pod]
}

func systemNotice(reason, text string) string {
	return jsonLine(systemLine{TimeStamp: time.Now().UTC().Format(time.RFC3339), Type: "Normal", Msg: text, Reason: reason, EventSource: eventSource, Count: 1})
}

func formatEvent(e telemetry.Event, revision string) string {
	kind, replica := "Normal", e.Pod
	if e.Warning {
		kind = "Warning"
	}
	if revision != "" {
		replica = replicaName(revision, e.Pod)
	}
	return jsonLine(systemLine{e.Time.UTC().Format(eventTime), kind, &e.Name, &revision, &replica, e.Message, eventReason(e.Reason), eventSource, e.Count})
}

// eventReason gives Azure's word for a reason, where it has another.
func eventReason(reason workload.Reason) string {
	return cmp.Or(map[workload.Reason]string{
		workload.ReasonScheduled: "AssigningReplica",
		workload.ReasonPulling:   "PullingImage",
		workload.ReasonPulled:    "PulledImage",
		workload.ReasonStarted:   "ContainerStarted",
		workload.ReasonExited:    "ContainerTerminated",
		workload.ReasonBackOff:   "ContainerBackOff",
		workload.ReasonStopping:  "StoppingContainer",
	}[reason], string(reason))
}
