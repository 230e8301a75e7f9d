package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func send(t *testing.T, s *servertest.Server, method, url, header, value, body string) {
	t.Helper()
	request := testkit.Value(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	request.Header.Set(header, value)
	response, err := s.HTTP.Do(request)
	testkit.Must(t, err)
	if response.Body.Close(); response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: got %s", method, url, response.Status)
	}
}

// fillProducts makes a storage zone with a file, a database with a row, and a visit. The file and the row hold text.
func fillProducts(t *testing.T, s *servertest.Server, text string) {
	zone := servertest.JSON[struct{ Password string }](s.Call(http.MethodPost, "/storagezone", `{"Name": "uploads", "Region": "DE"}`))
	send(t, s, http.MethodPut, s.BaseURL+"/uploads/notes/first.txt", "AccessKey", zone.Password, text)

	path := "/database/v2/databases"
	path += "/" + servertest.JSON[map[string]string](s.Call(http.MethodPost, path, `{"name": "orders", "storage_region": "eu-west-1", "primary_regions": ["DE"]}`))["db_id"]
	url := servertest.JSON[struct{ DB struct{ URL string } }](s.Call(http.MethodGet, path, "")).DB.URL
	token := servertest.JSON[struct{ Token string }](s.Call(http.MethodPut, path+"/auth/generate", `{"authorization": "full-access"}`)).Token
	send(t, s, http.MethodPost, url+"/v2/pipeline", "Authorization", "Bearer "+token, fmt.Sprintf(
		`{"requests": [{"type": "execute", "stmt": {"sql": "CREATE TABLE notes AS SELECT 1 AS id, '%s' AS body, NULL AS done"}}, {"type": "close"}]}`, text))

	app := s.Create(appJSON("shop"))
	app.WaitStatus("active")
	app.Visit(http.MethodGet, "/style.css").Want(http.StatusOK)
}

func TestFilesRowsAndVisitsAreShownAsTextAndFitANarrowWindow(t *testing.T) {
	const markup = `<img src=x class=injected>`
	s := servertest.Sim(t)
	fillProducts(t, s, markup)
	page := open(newBrowser(t), t, s.BaseURL)
	run(page, chromedp.EmulateViewport(360, 700))
	see := func(selector, text string) {
		t.Helper()
		page.see(selector, text)
		if page.is("document.querySelector('.injected') || document.documentElement.scrollWidth > document.documentElement.clientWidth") {
			t.Errorf("the page with %s has an injected element, or scrolls sideways", selector)
		}
	}

	page.press(".bar a", "Storage")
	for _, name := range []string{"uploads", "notes", "first.txt"} {
		page.press("td a", name)
	}
	see("pre", markup)
	page.press(".bar a", "Databases")
	page.press("td a", "orders")
	see("td", markup)
	page.press(".bar a", "CDN")
	see(".visits summary", "/style.css")
	page.press("button", "Purge")
	see(".notices", "Purged")
}
