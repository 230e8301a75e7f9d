package azure

import (
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/state"
)

// kind is what the store knows of one type of resource. A type that has none is echoed as it was sent.
type kind struct {
	Type string
	// Acts says that the resource has an effect here. Creating any other gives a warning, which ends in Consequence if that is set.
	Acts        bool
	Consequence string
	// Unique is the error's code for a name that is taken. If it is set, a name is unique in an account, and findByName finds it.
	Unique string
	// Status is that of a PUT, for a type whose clients do not take a 200.
	Status int
	// Inline names the types of children that are also a list in the properties.
	Inline []string
	// NoJournal keeps the bodies out of the journal, as for an unknown type: they may hold secrets that it would not mask.
	NoJournal bool

	// Write checks what was sent, and fills in what Azure would.
	Write func(*write) error
	// Check sees the resource once it and its inline children are saved, and may still refuse the write.
	Check func(*state.Tx, stored) error
	// Show fills in what must not be stored.
	Show func(*service, *state.Tx, *stored) error
	// Remove deletes what belongs to the resource in other tables.
	Remove func(*state.Tx, stored) error
	// Actions answer POSTs, by their names in lower case.
	Actions map[string]storedAction

	known bool
}

type storedAction func(echo.Context, stored) error

func kinds() []kind {
	return append(slices.Concat(networkKinds(), serviceKinds()),
		userIdentityKind(), roleAssignmentKind(), roleDefinitionKind(), vaultKind(), registryKind(), insightsKind(), storageAccountKind(),
		certificateKind("certificates"), certificateKind("managedCertificates"),
		kind{Type: environmentType + "/httpRouteConfigs", NoJournal: true, Consequence: "it has no host name, and routes no request"},
		kind{Type: appType + "/authConfigs", NoJournal: true, Consequence: "nobody is asked to log in, and every request reaches the app"},
		kind{Type: authorizationNamespace + "/policyAssignments", Status: http.StatusCreated, NoJournal: true, Consequence: "no request is held to it"},
		kind{Type: authorizationNamespace + "/locks", Consequence: "what it locks can still be changed and deleted"},
	)
}

// kindOf takes a type in any letter case.
func kindOf(name string) kind {
	for _, k := range kinds() {
		if strings.EqualFold(k.Type, name) {
			k.known = true
			return k
		}
	}
	return kind{Type: name, NoJournal: true}
}

// idOf returns the ID of a new resource, with the type spelled as Azure does if it is known.
func (k kind) idOf(parent string, a address) string {
	if a.child {
		return parent + "/" + lastSegment(k.Type) + "/" + a.name
	}
	return parent + "/providers/" + k.Type + "/" + a.name
}

// status is 200 even for a new resource: of the PUTs in azurerm's SDK, 96% take that, and 73% a 201.
func (k kind) status(method string) int {
	if k.Status == http.StatusAccepted || k.Status != 0 && method == http.MethodPut {
		return k.Status
	}
	return http.StatusOK
}

// madeUpKey returns a key of the resource that stays the same, and opens nothing.
func (r stored) madeUpKey(name string) string {
	sum := sha512.Sum512([]byte(keyOf(r.ID) + "/" + r.SystemData.Created + "/" + name))
	return base64.StdEncoding.EncodeToString(sum[:])
}
