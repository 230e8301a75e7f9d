package storage

import (
	"errors"
	"mime"
	"net/http"
	"reflect"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/state"
)

const filesPerPage = 500

// ZoneList is the answer of GET /_sim/storage.
type ZoneList struct {
	Items []ZoneSummary `json:"items"`
}

// ZoneSummary is a zone, and how much it holds.
type ZoneSummary struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Region string `json:"region"`
	S3     bool   `json:"s3"`
	Files  int64  `json:"files"`
	Bytes  int64  `json:"bytes"`
}

// FileList is a page of what a folder holds.
type FileList struct {
	Items []File `json:"items"`
	// Next is the value of after for the next page. It is empty on the last.
	Next string `json:"next,omitzero"`
}

// File is a file, or a folder if its path ends in a slash.
type File struct {
	Path        string    `json:"path"`
	Bytes       int64     `json:"bytes"`
	ContentType string    `json:"contentType,omitzero"`
	Changed     time.Time `json:"changed"`
}

func (s *Storage) controlRoutes() []api.ControlRoute {
	zone := api.Param{Name: "zone", Type: "string", Description: "The storage zone's name."}
	return []api.ControlRoute{{
		Route: "GET /storage", ID: "listStorageZones", Summary: "List the storage zones, with what they hold",
		Handler: s.showZones, Answer: reflect.TypeFor[ZoneList](),
	}, {
		Route: "GET /storage/{zone}/files", ID: "listStorageFiles", Summary: "List a folder of a storage zone",
		Handler: s.showFolder, Answer: reflect.TypeFor[FileList](),
		Params: []api.Param{
			zone,
			{Name: "path", Type: "string", Description: "The folder. The default is the root."},
			{Name: "after", Type: "string", Description: "The next of the page before."},
		},
	}, {
		Route: "GET /storage/{zone}/file", ID: "readStorageFile", Summary: "Download a file of a storage zone",
		Handler: s.showFile, Media: "application/octet-stream",
		Params: []api.Param{zone, {Name: "path", Type: "string", Description: "The file."}},
	}}
}

func (s *Storage) showZones(c echo.Context) error {
	all, err := s.zonesOf(api.Account(c))
	if err != nil {
		return err
	}
	list := ZoneList{Items: []ZoneSummary{}}
	for _, z := range all {
		totals, err := s.totals(api.Account(c), z)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, ZoneSummary{ID: z.ID, Name: z.Name, Region: z.Region, S3: z.HasS3(), Files: totals.Files, Bytes: totals.Bytes})
	}
	return c.JSON(http.StatusOK, list)
}

func (s *Storage) showFolder(c echo.Context) error {
	store, folder, err := s.shown(c, c.QueryParam("path")+"/")
	if err != nil {
		return err
	}
	list := FileList{Items: []File{}}
	err = store.View(func(tx *files.Tx) error {
		for entry := range tx.Children(folder, "/", max(folder, c.QueryParam("after"))) {
			if len(list.Items) == filesPerPage {
				list.Next = list.Items[filesPerPage-1].Path
				break
			}
			list.Items = append(list.Items, File{Path: entry.Key, Bytes: entry.Size, ContentType: TypeOf(entry, ""), Changed: entry.Changed})
		}
		return nil
	})
	if err != nil {
		return files.Refusal(err)
	}
	return c.JSON(http.StatusOK, list)
}

// showFile always answers with a download: a page that an app stored must not run as the dashboard's own.
func (s *Storage) showFile(c echo.Context) error {
	store, key, err := s.shown(c, c.QueryParam("path"))
	if err != nil {
		return err
	}
	entry, content, err := store.Open(key)
	if errors.Is(err, files.ErrNotFound) {
		return api.Errorf(http.StatusNotFound, "The zone has no file %.200q.", key)
	} else if err != nil {
		return files.Refusal(err)
	}
	defer content.Close()
	_, name := splitKey(key)
	c.Response().Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	c.Response().Header().Set("X-Content-Type-Options", "nosniff")
	entry.ContentType = "application/octet-stream"
	files.Serve(c.Response(), c.Request(), entry, content)
	return nil
}

// shown returns the files of the zone that a request names, and the key of a path among them.
func (s *Storage) shown(c echo.Context, path string) (*files.Store, string, error) {
	key, err := CleanPath(path)
	if err != nil {
		return nil, "", api.Invalid(api.Problem{Field: "path", Message: "is invalid: " + err.Error()})
	}
	var z Zone
	err = s.config.Store.View(api.Account(c), func(tx *state.Tx) error {
		z, err = zoneNamed(tx, c.Param("zone"))
		return err
	})
	if errors.Is(err, state.ErrNotFound) {
		return nil, "", api.Errorf(http.StatusNotFound, "There is no storage zone %.70q.", c.Param("zone"))
	} else if err != nil {
		return nil, "", err
	}
	return s.filesOf(api.Account(c), z), key, nil
}
