package terraform_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const galleryHost, mediaHost = "gallery.example.test", "gallery-media.b-cdn.net"

// addPhoto sends the gallery's form, and returns the page that it leads to.
func (s *server) addPhoto(caption, content string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	s.must(form.WriteField("caption", caption))
	testkit.Value(io.WriteString(testkit.Value(form.CreateFormFile("photo", "photo.png"))(s.t), content))(s.t)
	s.must(form.Close())
	request := testkit.Value(http.NewRequest(http.MethodPost, s.BaseURL+"/photos", &body))(s.t)
	request.Host = galleryHost
	request.Header.Set("Content-Type", form.FormDataContentType())
	response, err := s.HTTP.Do(request)
	s.must(err)
	defer response.Body.Close()
	return string(testkit.Value(io.ReadAll(response.Body))(s.t))
}

func TestGalleryIsUsedThroughItsCDN(t *testing.T) {
	withEachClient(t, func(t *testing.T, newClient newClient) {
		s := onDocker(t, "never")
		s.Push("default/gallery:1", testimage.GoProgram(t, filepath.Join(fixtures, "terraform", "gallery", "app")))
		c := newClient(s, "gallery")
		c.applyFirst()
		testkit.Eventually(t, "the gallery to answer", func() bool { return s.Visit(http.MethodGet, galleryHost, "/").Status == http.StatusOK })

		s.addPhoto("first", "one picture")
		page := s.addPhoto("<second>", "another picture")
		photos := regexp.MustCompile(`(/photos/\w+\.png)" alt=""><figcaption>([^<]*)`).FindAllStringSubmatch(page, -1)
		if len(photos) != 2 || photos[0][2] != "&lt;second&gt;" || photos[1][2] != "first" {
			t.Fatalf("the page does not show both photos:\n%s\nThe app said: %s", page, s.Call(http.MethodGet, "/_sim/logs", "").Body)
		}
		for _, cache := range []string{"MISS", "HIT"} {
			photo := s.Visit(http.MethodGet, mediaHost, photos[0][1]).Want(http.StatusOK)
			s.holds("the photo", object{"content": "another picture", "type": "image/png", "rule": "sandbox", "cache": cache}, object{
				"content": photo.Body, "type": photo.Header.Get("Content-Type"), "rule": photo.Header.Get("Content-Security-Policy"), "cache": photo.Header.Get("CDN-Cache"),
			})
		}

		wantStyle := func(part string) {
			t.Helper()
			if style := s.Visit(http.MethodGet, mediaHost, "/style.css").Want(http.StatusOK); !strings.Contains(style.Body, part) {
				t.Errorf("the style sheet is %q, and should hold %s", style.Body, part)
			}
		}
		wantStyle("20em")
		c.applySecond()
		wantStyle("20em") // as in production, a new file does not purge the old
		s.Call(http.MethodPost, "/_sim/cdn/purge?zone=gallery-media", "")
		wantStyle("30em")

		c.destroyAll()
		s.wantNoApps()
	})
}
