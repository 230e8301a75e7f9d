package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/state"
)

// The platform's times are in UTC, and do not say so.
const (
	zoneTime  = "2006-01-02T15:04:05"
	entryTime = "2006-01-02T15:04:05.000"
)

type zoneAnswer struct {
	ID                          int64  `json:"Id"`
	UserID                      string `json:"UserId"`
	Name                        string
	Password                    string
	ReadOnlyPassword            string
	DateModified                string
	Deleted                     bool
	StorageUsed                 int64
	FilesStored                 int64
	Region                      string
	ReplicationRegions          []string
	PullZones                   []json.RawMessage
	Rewrite404To200             bool
	Custom404FilePath           *string
	StorageHostname             string
	S3Hostname                  *string
	ZoneTier                    int
	StorageZoneType             int
	ReplicationChangeInProgress bool
	PriceOverride               float64
	Discount                    int
}

func (s *Storage) answerWith(c echo.Context, status int, z Zone) error {
	answer, err := s.answer(c, z)
	if err != nil {
		return err
	}
	return c.JSON(status, answer)
}

func (s *Storage) answer(c echo.Context, z Zone) (zoneAnswer, error) {
	account := api.Account(c)
	totals, err := s.totals(account, z)
	if err != nil {
		return zoneAnswer{}, err
	}
	a := zoneAnswer{
		ID: z.ID, UserID: account, Name: z.Name, DateModified: z.Modified.UTC().Format(zoneTime),
		StorageUsed: totals.Bytes, FilesStored: totals.Files,
		Region: z.Region, ReplicationRegions: append([]string{}, z.Replicas...),
		Rewrite404To200: z.Rewrite404To200, StorageHostname: s.hostFor(c, fileHost(z.Region)),
		ZoneTier: z.Tier, StorageZoneType: z.Type,
	}
	if z.Custom404Path != "" {
		a.Custom404FilePath = &z.Custom404Path
	}
	if z.HasS3() {
		a.S3Hostname = new(s.hostFor(c, S3Host(z.Region)))
	}
	// A zone that was deleted a moment ago is shown without its passwords.
	err = s.config.Store.View(account, func(tx *state.Tx) error {
		a.Password, _ = z.password(tx, fullAccess)
		a.ReadOnlyPassword, _ = z.password(tx, readOnlyAccess)
		linked, err := s.config.PullZones(tx, z.ID)
		a.PullZones = append([]json.RawMessage{}, linked...)
		return err
	})
	return a, err
}

// hostFor returns a production name, or in its place the address that works for
// a caller on this machine. Clients put https:// before it, and have no setting for it.
func (s *Storage) hostFor(c echo.Context, production string) string {
	if api.Intercepted(c.Request().Context()) {
		return production
	}
	return s.config.TLSAddr
}

func (s *Storage) totals(account string, z Zone) (totals files.Totals, err error) {
	err = s.filesOf(account, z).View(func(tx *files.Tx) error {
		totals = tx.Totals()
		return nil
	})
	if errors.Is(err, files.ErrClosed) {
		err = nil
	}
	return totals, err
}

// regionAnswer is a region of one tier.
type regionAnswer struct {
	region
	Tier                                 int
	PricePerGigabyte                     float64
	IsMainRegionSupported, IsS3Supported bool
	Endpoint, S3Endpoint                 *string
	// ID and URL are for clients from before October 2026, when the list had only the standard tier.
	ID  string `json:"Id,omitzero"`
	URL string `json:"Url,omitzero"`
}

func (s *Storage) describeRegion(c echo.Context, r region, tier int) regionAnswer {
	a := regionAnswer{region: r, Tier: tier, PricePerGigabyte: 0.01, IsMainRegionSupported: tier != edgeTier || r.Code == defaultRegion}
	if slices.Contains(mainRegions(), r.Code) {
		a.Endpoint = new(s.hostFor(c, fileHost(r.Code)))
		if a.IsS3Supported = S3Host(r.Code) != ""; a.IsS3Supported {
			a.S3Endpoint = new(s.hostFor(c, S3Host(r.Code)))
		}
	}
	if tier == edgeTier {
		a.PricePerGigabyte = 0.02
	} else {
		a.ID, a.URL = r.Code, *a.Endpoint
	}
	return a
}

// entryAnswer is a file or a folder, as a listing and DESCRIBE show it.
type entryAnswer struct {
	GUID            string `json:"Guid"`
	StorageZoneName string
	Path            string
	ObjectName      string
	Length          int64
	LastChanged     string
	ServerID        int `json:"ServerId"`
	ArrayNumber     int
	IsDirectory     bool
	UserID          string `json:"UserId"`
	ContentType     string
	DateCreated     string
	StorageZoneID   int64 `json:"StorageZoneId"`
	Checksum        *string
	ReplicatedZones *string
}

func (a Access) describe(entry files.Entry) entryAnswer {
	folder, name := splitKey(entry.Key)
	answer := entryAnswer{
		// It stays when a file is replaced, since the Terraform provider has it as the file's ID.
		GUID:            uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%d/%s", a.ID, entry.Key)).String(),
		StorageZoneName: a.Name, StorageZoneID: a.ID, UserID: a.Account,
		Path: "/" + a.Name + "/" + folder, ObjectName: name, IsDirectory: IsFolder(entry.Key),
		Length: entry.Size, ContentType: entry.ContentType,
		DateCreated: entry.Created.Format(entryTime), LastChanged: entry.Changed.Format(entryTime),
	}
	if !answer.IsDirectory {
		answer.Checksum, answer.ReplicatedZones = new(strings.ToUpper(entry.SHA256)), new(strings.Join(a.Replicas, ","))
	}
	return answer
}

// statusAnswer is what the file API says of a write, and of an error.
type statusAnswer struct {
	HTTPCode int `json:"HttpCode"`
	Message  string
}
