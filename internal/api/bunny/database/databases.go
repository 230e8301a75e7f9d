package database

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// view is a database as it is answered.
type view struct {
	database
	URL              string `json:"url"`
	BlockReads       bool   `json:"block_reads"`
	BlockWrites      bool   `json:"block_writes"`
	SizeMax          string `json:"size_max"`
	CurrentSize      string `json:"current_size"`
	SizeMaxBytes     int64  `json:"size_max_bytes"`
	CurrentSizeBytes int64  `json:"current_size_bytes"`
}

type idAnswer struct {
	ID string `json:"db_id"`
}

type pageInfo struct {
	CurrentPage  int  `json:"current_page"`
	TotalItems   int  `json:"total_items"`
	HasMoreItems bool `json:"has_more_items"`
}

func (s *service) view(c echo.Context, db database) view {
	// Some clients resolve "v2/pipeline" against the URL, so its path must end in a slash.
	url := "http://" + s.addr + localPrefix + db.ID + "/"
	if api.Intercepted(c.Request().Context()) {
		url = "libsql://" + db.hosts()[0] + "/"
	}
	size := s.files.size(api.Account(c), db.ID)
	return view{database: db, URL: url, SizeMax: sizeText(maxSize), CurrentSize: sizeText(size), SizeMaxBytes: maxSize, CurrentSizeBytes: size}
}

func sizeText(bytes int64) string {
	size, units := float64(bytes), []string{"B", "KB", "MB", "GB"}
	for ; size >= 1000 && len(units) > 1; units = units[1:] {
		size /= 1000
	}
	if units[0] == "B" {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}

func (s *service) all(account string) (all []database, err error) {
	err = s.store.View(account, func(tx *state.Tx) error {
		all, err = databases.All(tx)
		return err
	})
	return all, err
}

func (s *service) ofPath(c echo.Context) (db database, err error) {
	err = s.store.View(api.Account(c), func(tx *state.Tx) error {
		db, err = find(tx, c.Param("id"))
		return err
	})
	return db, err
}

func (s *service) list(c echo.Context) error {
	var report api.Report
	page, size := core.QueryNumber(c, &report, "page", 1, 1, 1_000_000), core.QueryNumber(c, &report, "per_page", 50, 1, 1000)
	if err := report.Err(); err != nil {
		return err
	}
	all, err := s.all(api.Account(c))
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(all, func(db database) bool {
		return !core.Searched(c, db.Name) && !strings.EqualFold(c.QueryParam("search"), db.ID)
	})
	start, end := min((page-1)*size, len(found)), min(page*size, len(found))
	views := []view{}
	for _, db := range found[start:end] {
		views = append(views, s.view(c, db))
	}
	return c.JSON(http.StatusOK, struct {
		Databases []view   `json:"databases"`
		PageInfo  pageInfo `json:"page_info"`
	}{views, pageInfo{page, len(found), end < len(found)}})
}

func (s *service) create(c echo.Context) error {
	db := database{placement: placement{Replicas: []regionCode{}}}
	report, err := api.Decode(c, &db)
	if err != nil {
		return err
	}
	db.ID = newID()
	db.check(report)
	if err := report.Err(); err != nil {
		return err
	}
	err = s.store.Update(api.Account(c), func(tx *state.Tx) error {
		if len(databases.IDs(tx, "")) >= maxDatabases {
			return api.Errorf(http.StatusBadRequest, "The account has %d databases, which is the most that it may have.", maxDatabases)
		}
		return errors.Join(databases.Put(tx, db.ID, db), newSecret(tx, db.ID))
	})
	if err != nil {
		return err
	}
	// The Terraform provider refuses a 201.
	return c.JSON(http.StatusOK, idAnswer{db.ID})
}

func (s *service) get(c echo.Context) error {
	db, err := s.ofPath(c)
	if err != nil {
		return err
	}
	return s.answer(c, db)
}

func (s *service) answer(c echo.Context, db database) error {
	return c.JSON(http.StatusOK, struct {
		DB view `json:"db"`
	}{s.view(c, db)})
}

func (s *service) update(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var db database
	err = s.store.Update(api.Account(c), func(tx *state.Tx) error {
		if db, err = find(tx, c.Param("id")); err != nil {
			return err
		}
		report, err := api.Unmarshal(body, &db.placement)
		if err != nil {
			return err
		}
		db.check(report)
		if err := report.Err(); err != nil {
			return err
		}
		return databases.Put(tx, db.ID, db)
	})
	if err != nil {
		return err
	}
	return s.answer(c, db)
}

func (s *service) delete(c echo.Context) error {
	id := c.Param("id")
	err := s.store.Update(api.Account(c), func(tx *state.Tx) error {
		if _, err := find(tx, id); err != nil {
			return err
		}
		return errors.Join(databases.Delete(tx, id), state.Secrets.Delete(tx, secretID(id)))
	})
	if err != nil {
		return err
	}
	// The database is gone even if its file is not. Then reconcile reports that, and tries again.
	_ = s.files.sweep(api.Account(c))
	return c.JSON(http.StatusOK, idAnswer{id})
}
