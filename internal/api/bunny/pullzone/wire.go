package pullzone

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/state"
)

// zoneRequest creates or updates a zone. What is nil stays as it is.
type zoneRequest struct {
	Name          string
	OriginType    *originType
	OriginURL     *string `json:"OriginUrl"`
	App           *string `json:"MagicContainersAppId"`
	Endpoint      *string `json:"MagicContainersEndpointId"`
	StorageZoneID float64 `json:"StorageZoneId"`
	EdgeRules     []rules.Rule
	secrets
	// members is the whole body.
	members settings
}

func decodeZone(c echo.Context) (req zoneRequest, report *api.Report, err error) {
	body, err := api.Body(c)
	if err != nil {
		return req, nil, err
	}
	if _, err := api.Unmarshal(body, &req.members); err != nil {
		return req, nil, err
	}
	report, err = api.Unmarshal(body, &req)
	return req, report, err
}

// apply checks the request and stores the zone that results, unless the report has a problem.
func (r routes) apply(tx *state.Tx, req zoneRequest, z *zone, report *api.Report) error {
	before := *z
	if err := req.applyOrigin(tx, z, report); err != nil {
		return err
	}
	z.Settings = z.Settings.merged(req.members, report)
	z.checkReferrers(before, report)
	if z.OriginType == originStorage && z.originKey() != before.originKey() && r.hasStorageZone != nil && !r.hasStorageZone(tx, z.storageZoneID()) {
		report.Add("StorageZoneId", "must be the ID of a storage zone, and %d is not", z.storageZoneID())
	}
	z.replaceEdgeRules(req.EdgeRules, report)
	if err := report.Err(); err != nil {
		return err
	}
	return errors.Join(z.writeSecrets(tx, req.secrets), z.save(tx))
}

func (req zoneRequest) applyOrigin(tx *state.Tx, z *zone, report *api.Report) error {
	before := *z
	if req.OriginType == nil && req.Endpoint != nil && *req.Endpoint != "" {
		z.OriginType = originContainer
	}
	if req.OriginType == nil && req.StorageZoneID > 0 && z.OriginType == originURL && z.OriginURL == "" && req.OriginURL == nil {
		z.OriginType = originStorage
	}
	assign(&z.OriginType, req.OriginType)
	assign(&z.OriginURL, req.OriginURL)
	assign(&z.App, req.App)
	assign(&z.Endpoint, req.Endpoint)
	report.Range("OriginType", int(z.OriginType), 0, int(lastOriginType))

	if z.OriginType != originContainer {
		z.App, z.Endpoint = "", ""
		if z.OriginType == originURL && !isWebAddress(z.OriginURL) {
			report.Add("OriginUrl", "must be a URL that starts with http:// or https://")
		}
		return nil
	}
	// A zone that has outlived its endpoint can still be updated.
	if z.Endpoint != "" && z.App == before.App && z.Endpoint == before.Endpoint {
		return nil
	}
	switch origin, err := endpoints.Get(tx, z.Endpoint); {
	case errors.Is(err, state.ErrNotFound):
		report.Add("MagicContainersEndpointId", "must be the ID of an app's CDN endpoint, and %.100q is not", z.Endpoint)
	case err != nil:
		return err
	case origin.App != z.App:
		report.Add("MagicContainersAppId", "must be %q, the app that has this endpoint, not %.50q", origin.App, z.App)
	}
	return nil
}

func assign[T any](field, sent *T) {
	if sent != nil {
		*field = *sent
	}
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && strings.TrimSuffix(u.Scheme, "s") == "http"
}

// zoneAnswer holds the members of a zone's answer that are not settings.
type zoneAnswer struct {
	ID          int64 `json:"Id"`
	Name        string
	CnameDomain string
	OriginType  originType
	OriginURL   string `json:"OriginUrl"`
	App         string `json:"MagicContainersAppId"`
	Endpoint    string `json:"MagicContainersEndpointId"`
	Hostnames   []hostname
	EdgeRules   []json.RawMessage
	secrets
}

func (a zoneAnswer) members() (members settings) {
	// Neither step can fail on a struct of plain data.
	data, _ := json.Marshal(a)
	_ = json.Unmarshal(data, &members)
	return members
}

// answer returns the zone as the API shows it.
func (z *zone) answer(tx *state.Tx) (settings, error) {
	secrets, err := z.readSecrets(tx)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(defaultSettings())
	for name, value := range z.Settings {
		all[name] = plain(name, value)
	}
	maps.Copy(all, zoneAnswer{
		ID: z.ID, Name: z.Name, CnameDomain: cdnDomain,
		OriginType: z.OriginType, OriginURL: z.OriginURL, App: z.App, Endpoint: z.Endpoint,
		Hostnames: z.Hostnames, EdgeRules: z.shownEdgeRules(), secrets: secrets,
	}.members())
	return all, nil
}
