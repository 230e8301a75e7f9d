package mc_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// mountsJSON takes containers' IDs and paths in turn.
func mountsJSON(pairs ...string) string {
	var mounts []string
	for i := 0; i < len(pairs); i += 2 {
		mounts = append(mounts, fmt.Sprintf(`{"containerId": %q, "mountPath": %q}`, pairs[i], pairs[i+1]))
	}
	return `{"mounts": [` + strings.Join(mounts, ", ") + `]}`
}

func TestSettingMountsReplacesThoseOfOneVolume(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	api, store := path.Base(r.container(app, 0)), path.Base(r.container(app, 1))
	set, hash := "PUT "+app+"/volumes/"+r.get(app+"/volumes").text("items.1.id")+"/mounts", r.template().Hash()

	r.refuses(set, `{}`, "mounts")
	r.refuses(set, mountsJSON("nobody", "/a", api, "a"), "mounts[0].containerId", "mounts[1].mountPath")
	r.refuses(set, mountsJSON(api, "/a", api, "/b"), "mounts[1].containerId")
	r.refuses(set, mountsJSON(store, "/a", api, "/srv/cache"), "mounts[1].mountPath")
	r.expect(http.StatusNotFound, "PUT "+app+"/volumes/x/mounts", mountsJSON())
	if r.ok(set, mountsJSON(api, "/srv/uploads")); r.template().Hash() != hash {
		t.Error("the pods were replaced, although no mount changed")
	}

	r.equal(r.ok(set, mountsJSON(store, "/files")), `{"name": "uploads", "mounts": [{"containerId": "`+store+`", "containerName": "store", "mountPath": "/files"}]}`)
	r.equal(r.get(app).at("containerTemplates.0.volumeMounts"), `[{"name": "cache", "mountPath": "/srv/cache/"}]`)
	if mounts := r.template().Containers[1].Mounts; len(mounts) != 2 || mounts[1].Path != "/files" {
		t.Errorf("the pods mount %+v", mounts)
	}
	r.equal(r.ok(set, mountsJSON()), `{"name": "uploads", "mounts": []}`)
	r.equal(r.get(app+"/volumes").at("items.1.mounts"), `[]`)
}

func TestAVolumeIsDeletedOnceNothingMountsOrHoldsIt(t *testing.T) {
	s, r := servertest.Sim(t), &rig{t: t}
	app := s.Create(simulatedApp(dataMount, dataVolume))
	app.WaitStatus("active")
	listed := doc(app.Call(http.MethodGet, "/volumes", "").Body)
	volume := "/volumes/" + listed.text("items.0.id")

	app.Call(http.MethodPost, "/undeploy", "").Want(http.StatusOK)
	app.Wait("the pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })
	app.Call(http.MethodDelete, volume, "").Want(http.StatusBadRequest)

	app.Call(http.MethodPut, volume+"/mounts", mountsJSON()).Want(http.StatusOK)
	r.equal(doc(app.Call(http.MethodDelete, volume, "").Want(http.StatusOK).Body), `{"ids": ["`+listed.text("items.0.volumeInstances.0.id")+`"]}`)
	r.equal(doc(app.Call(http.MethodGet, "", "").Body).at("volumes"), `[]`)
	app.Call(http.MethodDelete, volume, "").Want(http.StatusNotFound)
	testkit.Eventually(t, "the data to go", func() bool { return strings.Contains(s.Log(), "deleting the volume instance") })
}

func TestAVolumeThatAnOldPodHoldsIsNotDeleted(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	id := r.spec().Volumes[0].ID
	r.engine.status.Volumes = []workload.VolumeInstance{{ID: "i1", Volume: id, Pods: []string{"p1"}}}
	r.ok("POST "+app+"/volumes/"+id+"/detach", "")
	r.refuses("DELETE "+app+"/volumes/"+id, "", "")
}
