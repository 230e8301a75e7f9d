package shield

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// lists are stored under core.PartKey of their zone.
const lists state.Table[list] = "bunny.shield.lists"

const (
	actionLog  = 4
	lastAction = 5
	lastType   = 5
)

// list is an access list of the user's.
type list struct {
	ID   int64 `json:"id"`
	Type int   `json:"type"`
	listSettings
	listUse
}

type listSettings struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Content has an entry on each line.
	Content string `json:"content"`
}

// listUse is what the API calls a list's configuration. It has the ID of its list.
type listUse struct {
	Action  int  `json:"action"`
	Enabled bool `json:"isEnabled"`
}

func (u *listUse) check(report *api.Report) { report.Range("action", u.Action, 1, lastAction) }

func (l *list) check(report *api.Report) {
	report.Text("name", l.Name, 255)
	report.Range("type", l.Type, 0, lastType)
	l.listUse.check(report)
}

// managedNames are bunny.net's own lists, whose IDs count from 1.
func managedNames() []string {
	return []string{"VPN Providers", "Common Datacenters", "TOR Exit Nodes"}
}

type listSummary struct {
	ListID          int64  `json:"listId"`
	ConfigurationID int64  `json:"configurationId"`
	Name            string `json:"name"`
	Type            int    `json:"type"`
	listUse
}

type listSummaries struct {
	Managed []listSummary `json:"managedLists"`
	Custom  []listSummary `json:"customLists"`
}

func (z zone) managedUse(id int64) listUse { return cmp.Or(z.Managed[id], listUse{Action: actionLog}) }

func listLists(c core.Call, z zone) (listSummaries, error) {
	answer := listSummaries{Custom: []listSummary{}}
	for i, name := range managedNames() {
		id := int64(i + 1)
		answer.Managed = append(answer.Managed, listSummary{id, id, name, 0, z.managedUse(id)})
	}
	all, err := lists.Prefixed(c.Tx, core.PartsOf(z.ID))
	for _, l := range all {
		answer.Custom = append(answer.Custom, listSummary{l.ID, l.ID, l.Name, l.Type, l.listUse})
	}
	return answer, err
}

func createList(c core.Call, z zone) (answer data[list], err error) {
	l := list{listUse: listUse{Action: actionLog}}
	if err := c.Decode(&l, l.check); err != nil {
		return answer, err
	}
	if l.ID, err = core.NewID(c.Tx, func(id int64) bool { return core.Has(c.Tx, lists, core.PartKey(z.ID, id)) }); err != nil {
		return answer, err
	}
	api.Warn(c, notEnforced)
	return data[list]{l}, lists.Put(c.Tx, core.PartKey(z.ID, l.ID), l)
}

func getList(c core.Call, z zone) (answer data[list], err error) {
	id, err := core.PathID(c, "list")
	if err != nil {
		return answer, err
	}
	if answer.Data, err = lists.Get(c.Tx, core.PartKey(z.ID, id)); errors.Is(err, state.ErrNotFound) {
		err = api.Errorf(http.StatusNotFound, "Shield zone %d has no access list %d.", z.ID, id)
	}
	return answer, err
}

// editList reads the body over a part of the list that the path names.
func editList[T any](c core.Call, z zone, part func(*list) *T) (list, error) {
	found, err := getList(c, z)
	l := &found.Data
	if err == nil {
		err = c.Decode(part(l), l.check)
	}
	if err != nil {
		return list{}, err
	}
	return *l, lists.Put(c.Tx, core.PartKey(z.ID, l.ID), *l)
}

func updateList(c core.Call, z zone) (data[list], error) {
	l, err := editList(c, z, func(l *list) *listSettings { return &l.listSettings })
	return data[list]{l}, err
}

func configureList(c core.Call, z zone) (data[listUse], error) {
	id, _ := core.PathID(c, "list") // editList says what is wrong with it
	if id < 1 || id > int64(len(managedNames())) {
		l, err := editList(c, z, func(l *list) *listUse { return &l.listUse })
		return data[listUse]{l.listUse}, err
	}
	use := z.managedUse(id)
	if err := c.Decode(&use, use.check); err != nil {
		return data[listUse]{}, err
	}
	if z.Managed == nil {
		z.Managed = map[int64]listUse{}
	}
	z.Managed[id] = use
	return data[listUse]{use}, z.save(c.Tx)
}

func deleteList(c core.Call, z zone) (outcome, error) {
	found, err := getList(c, z)
	if err != nil {
		return outcome{}, err
	}
	return done(), lists.Delete(c.Tx, core.PartKey(z.ID, found.Data.ID))
}
