package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	identityHost = "identity.bunnysim.internal"
	identityPath = "/msi/token"

	identityTokenLife    = 24 * time.Hour
	firstIdentityVersion = "2019-08-01"
	maxResource          = 2048
)

// identityHeader tells an init container from the others. It need not be secret: the pod that calls is the credential.
func (a app) identityHeader(phase lifecycle) string { return guidOf(a.Workload + "/" + string(phase)) }

// identityVariables is asked at each start, so a new identity neither makes a revision nor restarts one.
func (s *service) identityVariables(pod runtime.PodConfig, c workload.Container) (variables []workload.EnvVar, err error) {
	err = s.Store.View(pod.Workload.Account, func(tx *state.Tx) error {
		a, err := lookUp(tx, appsByWorkload, pod.Workload.ID)
		if err != nil || len(a.Body.Identity.principals()) == 0 {
			return err
		}
		phase := forMain
		if c.Role == workload.Setup {
			phase = forInit
		}
		variables = []workload.EnvVar{
			{Name: "IDENTITY_ENDPOINT", Value: "http://" + identityHost + identityPath},
			{Name: "IDENTITY_HEADER", Value: a.identityHeader(phase)},
		}
		return nil
	})
	if errors.Is(err, state.ErrNotFound) {
		err = nil // it is another vendor's
	}
	return variables, err
}

func isApp(tx *state.Tx, workloadID string) bool {
	_, err := appsByWorkload.Get(tx, workloadID)
	return err == nil
}

// identityService is the token endpoint. Only pods reach it.
func (s *service) identityService() api.Service {
	return api.Service{
		PodNames: func(caller workload.Key) (names []string) {
			_ = s.Store.View(caller.Account, func(tx *state.Tx) error { // a store that is closed has no apps
				if isApp(tx, caller.ID) {
					names = []string{identityHost}
				}
				return nil
			})
			return names
		},
		Account: func(r *http.Request) string {
			caller, _ := podnet.CallerOf(r.Context())
			return caller.Workload.Account
		},
		Serve: s.issueIdentityToken,
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *api.Error) {
			writeJSON(w, e.Status, struct {
				Status  int    `json:"statusCode"`
				Message string `json:"message"`
			}{e.Status, e.Error()})
		},
	}
}

func (s *service) issueIdentityToken(w http.ResponseWriter, r *http.Request) error {
	if err := checkTokenRequest(r); err != nil {
		return err
	}
	caller, _ := podnet.CallerOf(r.Context())
	now, resource := time.Now(), r.URL.Query().Get("resource")
	payload := claims{Audience: resource, Issued: now.Unix(), Expires: now.Add(identityTokenLife).Unix(), IdentityAccount: caller.Workload.Account}
	err := s.Store.View(caller.Workload.Account, func(tx *state.Tx) error {
		a, err := lookUp(tx, appsByWorkload, caller.Workload.ID)
		if errors.Is(err, state.ErrNotFound) {
			return noToken(appDeleted)
		} else if err != nil {
			return err
		}
		p, err := a.principalFor(tx, r)
		payload.Object, payload.Client, payload.Tenant, payload.Identity = p.id, p.client, cmp.Or(a.Body.Identity.TenantID, TenantID), p.name
		if p.name == systemIdentity {
			payload.Identity = a.Body.ID
		}
		return err
	})
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, struct {
		Token    string `json:"access_token"`
		Expires  string `json:"expires_on"`
		Resource string `json:"resource"`
		Type     string `json:"token_type"`
		Client   string `json:"client_id"`
	}{s.login.token(payload), strconv.FormatInt(payload.Expires, 10), resource, "Bearer", payload.Client})
	return nil
}

func checkTokenRequest(r *http.Request) error {
	query := r.URL.Query()
	switch resource := query.Get("resource"); {
	case strings.TrimSuffix(r.URL.Path, "/") != identityPath:
		return api.Errorf(http.StatusNotFound, "Tokens are at %s, as IDENTITY_ENDPOINT says.", identityPath)
	case r.Method != http.MethodGet:
		return api.Errorf(http.StatusMethodNotAllowed, "The token endpoint takes GET.")
	case query.Get("api-version") < firstIdentityVersion:
		return api.Errorf(http.StatusBadRequest, "The query needs an api-version of %s or later.", firstIdentityVersion)
	case resource == "" || len(resource) > maxResource:
		return api.Errorf(http.StatusBadRequest, "The query needs a resource of up to %d characters, such as https://vault.azure.net.", maxResource)
	}
	return nil
}

func noToken(reason string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, "Unable to load the proper Managed Identity. "+reason, args...)
}

// principalFor returns the identity that a container asks for, if that container may have it.
func (a app) principalFor(tx *state.Tx, r *http.Request) (principal, error) {
	phase := forMain
	switch r.Header.Get("X-Identity-Header") {
	case a.identityHeader(forMain):
	case a.identityHeader(forInit):
		phase = forInit
		e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
		if err != nil {
			return principal{}, err
		}
		if !e.isConsumptionProfile(a.Body.Properties.Profile) {
			return principal{}, noToken("Init containers get tokens only on the Consumption profile of an environment with workload profiles.")
		}
	default:
		return principal{}, api.Errorf(http.StatusUnauthorized, "The header X-IDENTITY-HEADER must hold the value of the variable IDENTITY_HEADER.")
	}
	p, err := a.Body.Identity.pick(r.URL.Query())
	if allowed := a.lifecycleOf(p); err == nil && allowed != forAll && allowed != phase {
		err = noToken("The lifecycle of %s in identitySettings is %s, and this container needs %s or All.", p.name, allowed, phase)
	}
	return p, err
}

// isConsumptionProfile takes a profile that is left out for the Consumption one, as Azure does.
func (e environment) isConsumptionProfile(name string) bool {
	profiles := e.Body.Properties.Profiles
	return name == "" && len(profiles) > 0 || slices.ContainsFunc(profiles, func(p workloadProfile) bool {
		return strings.EqualFold(p.Name, name) && strings.EqualFold(p.Type, "Consumption")
	})
}

// pick returns the identity that a query names, or the system-assigned one if it names none.
func (i identity) pick(query url.Values) (principal, error) {
	selectors := slices.DeleteFunc([]string{"client_id", "principal_id", "object_id", "mi_res_id"}, func(name string) bool { return query.Get(name) == "" })
	if len(selectors) > 1 {
		return principal{}, api.Errorf(http.StatusBadRequest, "Only one of %s may name the identity.", strings.Join(selectors, " and "))
	}
	if len(selectors) == 0 {
		if p, ok := i.principal(systemIdentity); ok {
			return p, nil
		}
		return principal{}, noToken("The app has no system-assigned identity. For a user-assigned one, send its client_id: SDKs take it from the variable AZURE_CLIENT_ID.")
	}
	selector, wanted := selectors[0], query.Get(selectors[0])
	for _, p := range i.principals() {
		if has := map[string]string{"client_id": p.client, "mi_res_id": p.name}[selector]; strings.EqualFold(cmp.Or(has, p.id), wanted) {
			return p, nil
		}
	}
	return principal{}, noToken("The app has no identity with the %s %.300q.", selector, wanted)
}

func writeJSON[T any](w http.ResponseWriter, status int, answer T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // this fails only when the caller has left
}
