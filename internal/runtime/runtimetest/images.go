package runtimetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var hexID = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s *suite) images(t *testing.T) {
	image := s.Image(t)
	info, err := s.rt.Image(t.Context(), image)
	testkit.Must(t, err)

	t.Run("ATagFindsAnImage", func(t *testing.T) {
		if digits, ok := strings.CutPrefix(info.ID, "sha256:"); !ok || !hexID.MatchString(digits) {
			t.Errorf("ID is %q", info.ID)
		}
		if !slices.Contains(info.Tags, image.String()) {
			t.Errorf("tags are %q, want the whole reference %s", info.Tags, image)
		}
		if !strings.HasPrefix(info.Platform, "linux/") {
			t.Errorf("platform is %q", info.Platform)
		}
	})
	t.Run("AnIDBeatsTheTag", func(t *testing.T) {
		found, err := s.rt.Image(t.Context(), workload.Image{Repository: image.Repository, Tag: "other", Digest: info.ID})
		if err != nil || found.ID != info.ID {
			t.Errorf("found %q, %v; want %s", found.ID, err, info.ID)
		}
	})
	t.Run("TheListHoldsTaggedImages", func(t *testing.T) {
		all, err := s.rt.Images(t.Context())
		testkit.Must(t, err)
		i := slices.IndexFunc(all, func(listed runtime.ImageInfo) bool { return listed.ID == info.ID })
		if i < 0 || !slices.Contains(all[i].Tags, image.String()) {
			t.Errorf("%s is not in %v", image, all)
		}
	})
	t.Run("AMissingImageIsNotFound", func(t *testing.T) {
		_, err := s.rt.Image(runtime.WithWorkload(t.Context(), s.key), s.MissingImage(t, s.rt, s.key))
		wantNotFound(t, "Image", err)
	})
	t.Run("ANameThatNoRegistryCouldHaveIsRefused", s.badNames)
	t.Run("WatchTellsOfATag", func(t *testing.T) {
		s.forgetChanges()
		s.TagImage(t, s.rt)
		s.awaitChange(t, runtime.Change{Images: true})
	})
}

func (s *suite) badNames(t *testing.T) {
	for _, image := range []workload.Image{
		{Repository: "localhost/Acme/Shop", Tag: "1"},
		{Repository: "localhost/acme/my shop", Tag: "1"},
		{Repository: "localhost/acme/shop", Tag: "feature/cart"},
		{Repository: "localhost/acme/shop", Digest: "sha256:abc"},
	} {
		_, lookUp := s.rt.Image(t.Context(), image)
		for call, err := range map[string]error{"Image": lookUp, "Pull": s.rt.Pull(t.Context(), image, workload.Secret{}, nil)} {
			wantNotFound(t, call, err)
			if want := fmt.Sprintf("%q cannot be the name of an image: ", image); !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("%s returned %v, want %s", call, err, want)
			}
		}
	}
}
