package compose

import (
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// noteUnsupported names every key that is set and has no effect, so that one
// which a later Compose adds is not dropped in silence.
func (t *translation) noteUnsupported(service types.ServiceConfig) {
	translated := strings.Fields(`name profiles build image pull_policy command entrypoint working_dir environment env_file ports expose
		healthcheck volumes develop stop_grace_period container_name hostname links networks extends depends_on restart deploy scale
		labels label_file annotations attach stdin_open tty #extensions`)
	value := reflect.ValueOf(service)
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" && isSet(value.FieldByIndex(field.Index)) && !slices.Contains(translated, key) {
			t.noteOf("the platform has no such setting, so these are ignored: %s", service.Name+"."+key)
		}
	}
	if len(service.DependsOn) > 0 {
		t.noteOf("the platform has no depends_on and starts all containers at once, so %s must try again until the others answer", service.Name)
	}
	if service.Restart == types.RestartPolicyNo || strings.HasPrefix(service.Restart, types.RestartPolicyOnFailure) {
		t.noteOf("the platform restarts a container however it ends, so restart is ignored for %s", service.Name)
	}
	if service.Deploy != nil || service.Scale != nil {
		t.noteOf("the platform scales whole pods and sets their limits, so deploy and scale are ignored for %s", service.Name)
	}
	if len(t.source.Networks) > 1 {
		t.note("networks keep no containers apart: they all share one")
	}
}

func isSet(v reflect.Value) bool {
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Len() > 0
	}
	return !v.IsZero()
}
