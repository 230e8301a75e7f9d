package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestStoredFilesAreBrowsedAndShownAsText(t *testing.T) {
	const markup = `<img src=x class=injected>`
	s := servertest.Sim(t)
	zone := servertest.JSON[struct{ Password string }](s.Call(http.MethodPost, "/storagezone", `{"Name": "files", "Region": "DE"}`))
	for path, content := range map[string]string{"a%20%23%25b/page.html": markup, "a%20%23%25b/binary": "\x00\x01"} {
		upload := testkit.Value(http.NewRequest(http.MethodPut, s.BaseURL+"/files/"+path, strings.NewReader(content)))(t)
		upload.Header.Set("AccessKey", zone.Password)
		response, err := s.HTTP.Do(upload)
		testkit.Must(t, err)
		response.Body.Close()
	}

	page := open(newBrowser(t), t, s.BaseURL+"/#/storage")
	page.press("td a", "files")
	page.press("td a", "a #%b")
	page.press("td a", "page.html")
	page.see("pre", markup)
	page.seeCount(".injected", 0)
	page.press("h1 a", "a #%b")
	page.press("td a", "binary")
	page.see(".nothing", "not text")
}
