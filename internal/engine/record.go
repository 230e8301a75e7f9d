package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// worlds holds each workload's world under its ID. It takes them encoded,
// because encoding needs the worker's lock and writing must not hold it.
const worlds state.Table[json.RawMessage] = "run.engine"

// record is a world as it was encoded, with the decisions in it that a worker acts on. It never changes.
type record struct {
	// hash is that of the JSON, or zero if nothing is left to store.
	hash [sha256.Size]byte
	// pods has each pod, with a copy of its Stop.
	pods     map[*plan.Pod]*plan.Stop
	deleting []*plan.VolumeInstance
	// sharesVolume is set if the world has an account-wide volume.
	sharesVolume bool
	// deleted is set if the workload's spec is gone.
	deleted bool
}

func newRecord(world *plan.World, data []byte) record {
	r := record{pods: make(map[*plan.Pod]*plan.Stop, len(world.Pods))}
	if data != nil {
		r.hash = sha256.Sum256(data)
	}
	for _, p := range world.Pods {
		if r.pods[p] = nil; p.Stop != nil {
			r.pods[p] = new(*p.Stop)
		}
	}
	for _, v := range world.Volumes {
		if v.Deleting {
			r.deleting = append(r.deleting, v)
		}
		r.sharesVolume = r.sharesVolume || v.Scope == workload.AccountWide
	}
	return r
}

func (r record) absent() bool { return r.hash == [sha256.Size]byte{} }

// loadWorkers makes a worker for each world that an account has on record.
func (e *Engine) loadWorkers(tx *state.Tx) error {
	for _, id := range worlds.IDs(tx, "") {
		data, err := worlds.Get(tx, id)
		if err != nil {
			return err
		}
		world, err := plan.Decode(data, e.cfg.Clock.Now())
		if err != nil {
			return fmt.Errorf("%s/%s is damaged: %w", worlds, id, err)
		}
		for _, p := range world.Pods {
			e.scheduler.own(p.ID, p.Running())
		}
		w := newWorker(e, workload.Key{Account: tx.Account(), ID: id}, world)
		w.saved = newRecord(world, data)
		e.workers[w.key] = w
	}
	return nil
}

// save stores the world if it has changed, or deletes its record if the worker
// has finished. It returns what it tried to store. The caller holds saveMu.
func (w *worker) save() (next record, err error) {
	var data []byte
	w.view(func() {
		if !w.finished() {
			data, err = json.Marshal(w.world)
		}
		next = newRecord(w.world, data)
		next.deleted = w.deleted
	})
	if err == nil && next.hash != w.saved.hash {
		err = w.write(data)
	}
	if err == nil {
		w.saved = next
	}
	return next, err
}

// write deletes the record if data is nil.
func (w *worker) write(data []byte) error {
	return w.engine.cfg.Store.Record(w.key.Account, func(tx *state.Tx) error {
		if data == nil {
			return worlds.Delete(tx, w.key.ID)
		}
		return worlds.Put(tx, w.key.ID, data)
	})
}

// saveOrWarn is save for the worker's loop, and returns what that may act on.
// On a full disk the pods on record go on running, and new ones wait and say why.
func (w *worker) saveOrWarn() (onDisk record, saved bool) {
	w.saveMu.Lock()
	defer w.saveMu.Unlock()
	tried, err := w.save()
	if err != nil && !w.saveFailing {
		w.engine.cfg.Log.Error("the state of pods could not be saved", "workload", w.key.ID, "error", err)
	}
	w.saveFailing = err != nil
	switch {
	case err == nil:
	case tried.deleted:
		// The deletion is on disk, and all that is left to do follows from it. It may be what frees the disk.
		return tried, false
	default:
		w.blockUnrecordedPods(err)
	}
	return w.saved, err == nil
}

func (w *worker) blockUnrecordedPods(err error) {
	why := plan.Cause{Reason: workload.ReasonUnschedulable, Message: "the pod waits until it can be put on record: " + err.Error()}
	w.view(func() {
		for _, p := range w.world.Pods {
			if _, recorded := w.saved.pods[p]; !recorded && w.runners[p.ID] == nil && p.Blocked == (plan.Cause{}) {
				p.Blocked = why
				w.emit(workload.Event{Warning: true, Reason: why.Reason, Message: why.Message, Region: p.Region, Pod: p.ID})
				w.engine.changes.send(w.key)
			}
		}
	})
}

// command stores a copy of the world with the command applied, and only then
// applies it to the world itself. So one that cannot be stored has no effect.
func (w *worker) command(command plan.Command) error {
	w.saveMu.Lock()
	defer w.saveMu.Unlock()
	data, err := w.encodeAfter(command)
	if err != nil {
		return err
	}
	if err := w.write(data); err != nil {
		return err
	}
	w.saved.hash = sha256.Sum256(data)

	w.update(func() {
		var events []workload.Event
		events, err = command(w.world)
		w.emit(events...)
	})
	if err != nil {
		// The world changed during the write, and now refuses. If this fails too, the worker's loop tries again.
		_, _ = w.save()
	}
	return err
}

func (w *worker) encodeAfter(command plan.Command) (data []byte, err error) {
	w.view(func() {
		if err = workload.ErrNoWorkload; !w.deleted {
			data, err = json.Marshal(w.world)
		}
	})
	if err != nil {
		return nil, err
	}
	trial, err := plan.Decode(data, time.Time{})
	if err != nil {
		return nil, err
	}
	if _, err := command(trial); err != nil {
		return nil, err
	}
	return json.Marshal(trial)
}
