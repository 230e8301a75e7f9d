package scripts

import (
	"net/http"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxNames is how many variables and secrets a script may have.
const maxNames = 1000

// named is what a variable and a secret share. They share their names too: both reach the script as its environment.
type named struct {
	ID   int64 `json:"Id"`
	Name string
}

func (n named) identity() named { return n }

type variable struct {
	named
	variableSettings
}

type variableSettings struct {
	Required     bool
	DefaultValue string
}

// secret has its value in state.Secrets. No answer holds that.
type secret struct {
	named
	LastModified time.Time
}

type part interface{ identity() named }

func indexOfName[T part](parts []T, name string) int {
	return slices.IndexFunc(parts, func(p T) bool { return p.identity().Name == name })
}

func indexOfID[T part](parts []T, id int64) int {
	return slices.IndexFunc(parts, func(p T) bool { return p.identity().ID == id })
}

// indexOfPath returns where the variable or secret is that the path names.
func indexOfPath[T part](c core.Call, parts []T, noun string) (int, error) {
	id, err := core.PathID(c, "part")
	i := indexOfID(parts, id)
	if err == nil && i < 0 {
		err = api.Errorf(http.StatusNotFound, "The edge script has no %s %d.", noun, id)
	}
	return i, err
}

func sentName(c core.Call) (string, error) {
	var req struct{ Name string }
	err := c.Decode(&req, func(report *api.Report) { report.Text("Name", req.Name, maxName) })
	return req.Name, err
}

// newNamed gives the request's name an ID, if it is free.
func (s *script) newNamed(c core.Call) (n named, err error) {
	switch n.Name, err = sentName(c); {
	case err != nil:
		return n, err
	case indexOfName(s.Variables, n.Name) >= 0 || indexOfName(s.Secrets, n.Name) >= 0:
		return n, api.Invalid(api.Problem{Field: "Name", Message: "is taken by a variable or a secret of this script"})
	case len(s.Variables)+len(s.Secrets) >= maxNames:
		return n, api.Errorf(http.StatusBadRequest, "The script has %d variables and secrets, which is the most that bunnysim takes.", maxNames)
	}
	n.ID, err = core.NewID(c.Tx, func(id int64) bool { return indexOfID(s.Variables, id) >= 0 || indexOfID(s.Secrets, id) >= 0 })
	return n, err
}

func addVariable(c core.Call, s *script) (variable, error) {
	n, err := s.newNamed(c)
	if err != nil {
		return variable{}, err
	}
	s.Variables = append(s.Variables, variable{named: n})
	return s.setVariable(c, len(s.Variables)-1)
}

func (s *script) setVariable(c core.Call, i int) (variable, error) {
	err := c.Decode(&s.Variables[i].variableSettings)
	return s.Variables[i], err
}

func upsertVariable(c core.Call, s *script) (variable, error) {
	name, _ := sentName(c) // addVariable says what is wrong with it
	if i := indexOfName(s.Variables, name); i >= 0 {
		return s.setVariable(c, i)
	}
	return addVariable(c, s)
}

func getVariable(c core.Call, s *script) (variable, error) {
	i, err := indexOfPath(c, s.Variables, "variable")
	if err != nil {
		return variable{}, err
	}
	return s.Variables[i], nil
}

func updateVariable(c core.Call, s *script) (variable, error) {
	i, err := indexOfPath(c, s.Variables, "variable")
	if err != nil {
		return variable{}, err
	}
	return s.setVariable(c, i)
}

func deleteVariable(c core.Call, s *script) (core.None, error) {
	i, err := indexOfPath(c, s.Variables, "variable")
	if err == nil {
		s.Variables = slices.Delete(s.Variables, i, i+1)
	}
	return core.None{}, err
}

type secretList struct{ Secrets []secret }

func listSecrets(_ core.Call, s *script) (secretList, error) { return secretList{s.Secrets}, nil }

func addSecret(c core.Call, s *script) (secret, error) {
	n, err := s.newNamed(c)
	if err != nil {
		return secret{}, err
	}
	s.Secrets = append(s.Secrets, secret{named: n})
	return s.setSecret(c, len(s.Secrets)-1)
}

func (s *script) setSecret(c core.Call, i int) (secret, error) {
	var req struct{ Secret string }
	if err := c.Decode(&req); err != nil {
		return secret{}, err
	}
	s.Secrets[i].LastModified = core.Now()
	return s.Secrets[i], state.Secrets.Put(c.Tx, s.secretID(core.Key(s.Secrets[i].ID)), workload.Secret{Value: req.Secret})
}

// upsertSecret answers with a new secret, and with a 204 for one that was there. The Terraform provider relies on that.
func upsertSecret(c core.Call, s *script) (any, error) {
	name, _ := sentName(c) // addSecret says what is wrong with it
	if i := indexOfName(s.Secrets, name); i >= 0 {
		_, err := s.setSecret(c, i)
		return core.None{}, err
	}
	return addSecret(c, s)
}

func updateSecret(c core.Call, s *script) (secret, error) {
	i, err := indexOfPath(c, s.Secrets, "secret")
	if err != nil {
		return secret{}, err
	}
	return s.setSecret(c, i)
}

func deleteSecret(c core.Call, s *script) (core.None, error) {
	i, err := indexOfPath(c, s.Secrets, "secret")
	if err != nil {
		return core.None{}, err
	}
	value := s.secretID(core.Key(s.Secrets[i].ID))
	s.Secrets = slices.Delete(s.Secrets, i, i+1)
	return core.None{}, state.Secrets.Delete(c.Tx, value)
}
