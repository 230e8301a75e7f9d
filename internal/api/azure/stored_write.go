package azure

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const maxStoredName = 260

// write is a resource on its way into the store, for its kind to check and complete.
type write struct {
	stored
	// before is the zero value if the resource is new.
	before stored
	tx     *state.Tx
	report *api.Report
	tenant string
	// warnings are logged if the write is accepted.
	warnings []string
}

func (s *service) writeStored(c echo.Context, a address) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	w, k := write{tenant: tenantOf(c)}, kindOf(a.kind)
	var owner workload.Key
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		parent, err := findParent(tx, a)
		if err != nil {
			return err
		}
		fresh := resource{ID: k.idOf(parent, a), Name: a.name, Type: k.Type}
		if w.before, err = findForWrite(tx, c, storedResources, fresh.ID); err != nil {
			return err
		}
		if w.stored, w.report, err = decode(c, body, w.before); err != nil {
			return err
		}
		w.tx, owner = tx, workloadOf(tx, a.parent)
		if err := w.apply(fresh); err != nil {
			return err
		}
		if k.Check != nil {
			err = k.Check(tx, w.stored)
		}
		if err == nil && (!w.before.exists() || len(k.Inline) > 0) {
			err = checkRoom(tx, a)
		}
		return cmp.Or(err, s.show(tx, &w.stored))
	})
	if err != nil {
		return err
	}
	if !w.before.exists() && !k.Acts && !isCoveredByParent(a) {
		w.warnings = append(w.warnings, fmt.Sprintf("%s %s is only stored: %s.", w.Type, w.Name, cmp.Or(k.Consequence, "nothing runs behind it")))
	}
	for _, warning := range w.warnings {
		api.Warn(c, warning)
		if owner.ID != "" {
			s.Events(workload.Event{Workload: owner, Warning: true, Reason: workload.ReasonConfig, Message: warning})
		}
	}
	if !a.under(authorizationNamespace) {
		setDoneHeaders(c, a)
	}
	return c.JSON(k.status(c.Request().Method), w.stored)
}

// isCoveredByParent reports whether the warning about a parent has said all that there is to say of its child.
func isCoveredByParent(a address) bool {
	root, _ := parseAddress(a.root)
	return a.child && !root.under(appNamespace) && !kindOf(root.kind).Acts
}

// workloadOf returns the workload of the app or environment with this ID, if it is one.
func workloadOf(tx *state.Tx, id string) workload.Key {
	if a, err := apps.Get(tx, keyOf(id)); err == nil {
		return a.key(tx.Account())
	}
	e, _ := environments.Get(tx, keyOf(id))
	return workload.Key{Account: tx.Account(), ID: e.Workload}
}

// apply checks, completes and saves the resource, which is called fresh if it is new.
func (w *write) apply(fresh resource) error {
	previous := w.before.resource
	if !previous.exists() {
		previous = fresh
	}
	if w.Location = regionOf(cmp.Or(w.Location, previous.Location)); w.Location != "" {
		regionName.check(w.report, "location", w.Location, maxLabel)
	}
	w.replace(previous, w.report)
	if w.Identity != nil {
		w.Identity.assign(keyOf(w.ID), w.tenant)
	}
	if err := w.complete(); err != nil {
		return err
	}
	for _, word := range kindOf(w.Type).Inline {
		if err := w.replaceChildren(word); err != nil {
			return err
		}
	}
	if err := w.report.Err(); err != nil {
		return err
	}
	return w.save(w.tx)
}

// complete checks the name and the properties, and fills the latter in.
func (w *write) complete() error {
	if w.Name == "" || len(w.Name) > maxStoredName || strings.Contains(w.Name, "/") || strings.ContainsFunc(w.Name, isUnprintable) {
		w.report.Add("name", "must be 1 to %d bytes of printable text without a slash, not %.70q", maxStoredName, w.Name)
		return w.report.Err()
	}
	if w.Properties == nil {
		w.Properties = object{}
	}
	w.Properties.dropPasswords()
	w.Properties.set("provisioningState", succeeded)
	if fill := kindOf(w.Type).Write; fill != nil {
		return fill(w)
	}
	return nil
}

func isUnprintable(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) }

// replaceChildren moves a list in the properties into records of its own. Without the list, the children stay.
func (w *write) replaceChildren(word string) error {
	var sent []stored
	if !w.Properties.get(word, new(opaque)) {
		return nil
	}
	if !w.Properties.get(word, &sent) {
		w.report.Add("properties."+word, "must be a list of resources, each with a name and properties")
		return nil
	}
	if len(sent) > maxStoredInGroup {
		w.report.Add("properties."+word, "must be at most %d, not %d", maxStoredInGroup, len(sent))
		return nil
	}
	w.Properties.remove(word)
	kept := uniqueNames{report: w.report}
	for i, child := range sent {
		kept.add(api.Path("properties").Key(word).Index(i).Field("name"), keyOf(child.Name))
		if err := w.putChild(word, child); err != nil {
			return err
		}
	}
	all, err := w.children(w.tx, word)
	for _, child := range all {
		if !kept.seen[keyOf(child.Name)] {
			err = cmp.Or(err, child.remove(w.tx))
		}
	}
	return err
}

func (w *write) putChild(word string, child stored) error {
	fresh := resource{ID: w.ID + "/" + word + "/" + child.Name, Name: child.Name, Type: w.Type + "/" + word}
	if len(fresh.ID) > maxIDLength {
		w.report.Add("properties."+word, "must have names that leave an ID within %d bytes", maxIDLength)
		return nil
	}
	before, err := findStored(w.tx, fresh.ID)
	if err != nil && !isNotFound(err) {
		return err
	}
	return (&write{stored: child, before: before, tx: w.tx, report: w.report, tenant: w.tenant}).apply(fresh)
}

// addBuiltInChild gives a new resource a child that Azure makes by itself.
func (w *write) addBuiltInChild(word, name string, properties object) error {
	if w.before.exists() {
		return nil
	}
	return w.putChild(word, stored{resource: resource{Name: name}, Properties: properties})
}
