package gamelift

import (
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// processes are kept by "<region>/<fleet>/<pod>", or in an Anywhere fleet by
// "<region>/<fleet>/<compute> <process ID>", from InitSDK until the process is gone.
const processes state.Table[process] = "run.gamelift.processes"

// How long a process has for each step.
const (
	initTimeout       = 5 * time.Minute
	readyTimeout      = 5 * time.Minute
	activationTimeout = 5 * time.Minute
	stopTimeout       = 5 * time.Minute
	exitTimeout       = 30 * time.Second
)

// gameContainer is the game server's place among the containers of its pod.
const gameContainer = 0

// stage is how far a process has come.
type stage string

const (
	// connected processes have called InitSDK.
	stageConnected stage = "connected"
	// ready ones have called ProcessReady. The Go SDK drops a session that comes before its first heartbeat.
	stageReady stage = "ready"
	// active ones wait for a game session, or host one.
	stageActive stage = "active"
	// stopping ones are sent TerminateProcess.
	stageStopping stage = "stopping"
	// ending ones have called ProcessEnding.
	stageEnding stage = "ending"
	stageKilled stage = "killed"
)

// process is a game server. It hosts at most one game session in its life.
type process struct {
	// Record is its ID in the table, and ID what it calls itself.
	Record, ID string
	Compute    string
	// Pod and Run are zero in an Anywhere fleet.
	Pod string `json:",omitzero"`
	Run int    `json:",omitzero"`
	// StandIn processes are played by bunnysim, as no container really runs.
	StandIn bool `json:",omitzero"`

	Stage stage
	// Due is when it must have left its stage, or have activated its session.
	Due deadline `json:",omitzero"`
	// Port is the one that it listens on.
	Port int `json:",omitzero"`
	// Killed says why, and Failed that it is to blame.
	Killed string `json:",omitzero"`
	Failed bool   `json:",omitzero"`

	// Session is the record of its game session, until that is over. Told says that it has been sent.
	Session   string `json:",omitzero"`
	Told      bool   `json:",omitzero"`
	Protected bool   `json:",omitzero"`
}

func (p process) isFree() bool { return p.Stage == stageActive && p.Session == "" }

func (p process) isLeaving() bool {
	return p.Stage == stageStopping || p.Stage == stageEnding || p.Stage == stageKilled
}

// report is what the engine must know of it.
func (p process) report() workload.Report {
	report := workload.Report{
		Run: p.Run, Ready: p.Stage == stageActive && !p.StandIn, Kill: p.Killed,
		Ending: p.Stage == stageEnding || p.Stage == stageKilled && !p.Failed,
	}
	switch p.Stage {
	case stageConnected:
		report.Awaits = "its game server to call ProcessReady"
	case stageReady:
		report.Awaits = "its game server's first heartbeat"
	}
	return report
}

// saveProcess stores a process, and then tells the engine.
func (t *hostTx) saveProcess(p process) error {
	if p.Pod != "" {
		t.afterwards = append(t.afterwards, func() { t.h.config.Engine.Report(t.key, p.Pod, gameContainer, p.report()) })
	}
	return processes.Put(t.tx, p.Record, p)
}

// admit stores a process that has connected, unless it is known. One that it takes the place of is over.
func (t *hostTx) admit(arrived process) error {
	switch known, found, err := lookUp(t.tx, processes, arrived.Record); {
	case err != nil:
		return err
	case found && known.ID == arrived.ID && known.Run == arrived.Run:
		return nil
	case found:
		if err := t.forget(known); err != nil {
			return err
		}
	}
	return t.saveProcess(arrived)
}

// runIsOver reports whether the container's run that a process belongs to has
// ended. A quick process connects before the engine has noted its start.
func (t *hostTx) runIsOver(p process) bool {
	pod, ok := t.pods[p.Pod]
	if !ok {
		return true
	}
	c := pod.Containers[gameContainer]
	return c.Run > p.Run || c.Run == p.Run && !c.Running
}

// forget drops a process that is gone, and ends its game session.
func (t *hostTx) forget(p process) (err error) {
	if !p.isLeaving() {
		err = t.warn(p, "SERVER_PROCESS_CRASHED", "the game server has gone without calling ProcessEnding")
	}
	return errors.Join(err, t.endSession(&p), processes.Delete(t.tx, p.Record))
}

// stop has a process asked to end, within a time.
func (t *hostTx) stop(p process, within time.Duration) error {
	if p.isLeaving() {
		return nil
	}
	p.Stage, p.Due = stageStopping, t.h.time.in(within)
	return errors.Join(t.changeSession(p, func(s *gameSession) error {
		s.Status = sessionTerminating
		return nil
	}), t.saveProcess(p))
}

// kill has a process's container killed. why goes on from "its".
func (t *hostTx) kill(p process, why string) error {
	p.Stage, p.Due, p.Killed = stageKilled, deadline{}, why
	return t.saveProcess(p)
}

// fail kills a process for a fault of its own, which goes on from "the game server".
func (t *hostTx) fail(p process, code, fault string) error {
	p.Failed = true
	return errors.Join(t.warn(p, code, "the game server "+fault), t.kill(p, "game server "+fault))
}
