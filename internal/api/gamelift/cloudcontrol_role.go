package gamelift

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// roleResource is AWS::IAM::Role.
type roleResource struct{}

type roleProperties struct {
	roleSettings
	// These are only ever read.
	Arn    string
	RoleID string `json:"RoleId"`
}

func (roleResource) schema() resourceSchema {
	return resourceSchema{identifier: "RoleName", computed: []string{"Arn", "RoleId"}, lists: []string{"ManagedPolicyArns", "Policies", "Tags"}}
}

func readRoleProperties(document []byte) (roleProperties, error) {
	return readDocument(document, func(*checker, roleProperties) {})
}

func (roleResource) create(s *change, document []byte, event *progressEvent) error {
	wanted, err := readRoleProperties(document)
	if err != nil {
		return err
	}
	wanted.RoleName = cmp.Or(wanted.RoleName, "role-"+workload.RandomID("abcdefghijklmnopqrstuvwxyz0123456789", 12))
	if _, err = s.createRole(wanted.roleSettings); err == nil {
		event.Identifier = wanted.RoleName
	}
	return err
}

func (roleResource) update(s *change, document []byte, _ []patchStep, event *progressEvent) error {
	r, err := s.role(event.Identifier)
	if err != nil {
		return err
	}
	wanted, err := readRoleProperties(document)
	if err != nil {
		return err
	}
	if wanted.RoleName != r.RoleName || cmp.Or(wanted.Path, "/") != r.Path {
		return refuse(notUpdatable, "RoleName and Path are set when a role is created, and cannot be changed.")
	}
	r.roleSettings = wanted.roleSettings
	return s.saveRole(&r)
}

func (roleResource) remove(s scope, name string) error {
	if _, err := s.role(name); err != nil {
		return err
	}
	return roles.Delete(s.tx, strings.ToLower(name))
}

func (roleResource) read(s scope, _ config, name string) (json.RawMessage, error) {
	r, err := s.role(name)
	return encoded(roleProperties{r.roleSettings, r.arn(), r.ID}), err
}

func (roleResource) list(s scope) (names []string, err error) {
	all, err := roles.All(s.tx)
	for _, r := range all {
		names = append(names, r.RoleName)
	}
	return names, err
}
