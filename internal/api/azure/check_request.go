package azure

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

const secretsField = string(configurationPath) + ".secrets"

// requestCheck has the rules for requests alone: a stored app or a snapshot may be older than they are.
type requestCheck struct {
	*api.Report
	// app is what the request makes of before.
	app, before app
	environment environment
	// patch is set if the request is merged with the stored body, which holds no secret's value.
	patch bool
}

func (k requestCheck) run() {
	k.secretValues()
	k.secretsInUse()
	k.size()
	checkIdentitySettings(k.Report, k.app.configuration().IdentitySettings)
	if in := k.app.configuration().Ingress; in != nil {
		k.ingress(configurationPath.Key("ingress"), *in)
	}
	t := k.app.Body.Properties.Template
	for i, c := range t.Containers {
		for j, p := range c.Probes {
			field := templatePath.Key("containers").Index(i).Key("probes").Index(j).Field("successThreshold")
			k.Check(p.Type == "Readiness" || valueOr(p.Successes, 1) <= 1, field, "must be 1 for a liveness or startup probe")
		}
	}
	k.Check(len(t.Scale.Rules) <= maxRules, templatePath.Field("scale.rules"), "must be at most %d, not %d", maxRules, len(t.Scale.Rules))
	for i, r := range t.Scale.Rules[:min(len(t.Scale.Rules), maxRules)] {
		at := templatePath.Key("scale.rules").Index(i)
		r.checkTarget(k.Report, at)
		r.checkTrigger(k.Report, at)
	}
}

func (k requestCheck) secretValues() {
	for i, s := range k.app.configuration().Secrets {
		switch field := api.Path(secretsField).Index(i).Field("value"); {
		case s.isReference():
		case s.Value == nil && !k.patch:
			k.Add(field, "is required, or keyVaultUrl and identity: a PUT must repeat the value of the secret %.70q, which listSecrets gives", s.Name)
		case s.Value != nil && *s.Value == "":
			k.Add(field, "must not be empty, in the secret %.70q", s.Name)
		}
	}
}

// secretsInUse is for Multiple mode. In Single mode the revision that uses a secret is on its way out.
func (k requestCheck) secretsInUse() {
	if k.app.isSingle() {
		return
	}
	declared, removed := map[string]bool{}, map[string]bool{}
	for _, s := range k.app.configuration().Secrets {
		declared[s.Name] = true
	}
	for _, s := range k.before.configuration().Secrets {
		removed[s.Name] = !declared[s.Name]
	}
	var secrets, revisions []string
	for _, r := range k.before.active() {
		if lost := slices.DeleteFunc(r.Template.secrets(), func(name string) bool { return !removed[name] }); len(lost) > 0 {
			secrets, revisions = append(secrets, lost...), append(revisions, r.Name)
		}
	}
	if slices.Sort(secrets); secrets != nil {
		k.Add(secretsField, "must keep %s, which active revisions use: deactivate %s first",
			strings.Join(slices.Compact(secrets), ", "), strings.Join(revisions, ", "))
	}
}

// secrets names each secret that a template refers to.
func (t template) secrets() (names []string) {
	for _, c := range slices.Concat(t.InitContainers, t.Containers) {
		names = append(names, mapped(c.Env, func(v variable) string { return v.Secret })...)
	}
	for _, v := range t.Volumes {
		names = append(names, mapped(v.Secrets, func(file secretFile) string { return file.Secret })...)
	}
	for _, r := range t.Scale.Rules {
		names = append(names, r.secrets()...)
	}
	return names
}

func (k requestCheck) size() {
	p := k.app.Body.Properties
	kind, dedicated := k.environment.dedicatedType(p.Profile)
	if !dedicated {
		return
	}
	sum := p.Template.limits()
	memory := float64(sum.MemoryBytes) / gibibyte
	k.Check(sum.CPUs <= float64(kind.Cores)+sizeSlack, sizeField+".cpu", "must add up to at most %d on a %s profile, not %.4g", kind.Cores, kind.Name, sum.CPUs)
	k.Check(memory <= float64(kind.MemoryGi)+sizeSlack, sizeField+".memory", "must add up to at most %dGi on a %s profile, not %.4gGi", kind.MemoryGi, kind.Name, memory)
}

func (k requestCheck) ingress(at api.Path, in ingress) {
	isTCP := in.Transport == tcpTransport
	if !k.environment.hasOwnNetwork() {
		const needsNetwork = "must be false for a TCP port, unless the environment has a vnetConfiguration.infrastructureSubnetId"
		k.Check(!isTCP || !in.External, at.Field("external"), needsNetwork)
		for i, p := range in.MorePorts {
			k.Check(!p.External, at.Key("additionalPortMappings").Index(i).Field("external"), needsNetwork)
		}
	}
	if isTCP {
		k.Check(in.ExposedPort != 80 && in.ExposedPort != 443, at.Field("exposedPort"), "must be neither 80 nor 443, which are for HTTP")
		for i, t := range in.Traffic {
			k.Check(t.Label == "", at.Key("traffic").Index(i).Field("label"), "must be left out: only HTTP ingress has labels")
		}
	}
	switch field := at.Field("stickySessions.affinity"); {
	case in.isSticky():
		k.Check(k.app.isSingle() && !isTCP, field, "must be none, unless the app is in Single mode and its ingress is HTTP")
	case in.Sticky != nil && in.Sticky.Affinity != "" && !strings.EqualFold(in.Sticky.Affinity, "none"):
		k.Add(field, "must be one of sticky, none, not %.50q", in.Sticky.Affinity)
	}
	checkCORS(k.Report, at.Key("corsPolicy"), in.CORS)
}

func (e environment) hasOwnNetwork() bool {
	var network struct{ InfrastructureSubnetID string }
	return json.Unmarshal(e.Body.Properties.Network, &network) == nil && network.InfrastructureSubnetID != ""
}

// withRefusalCode gives a refusal the code that Azure has for its first problem, if it has one.
func withRefusalCode(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	switch field := refusal.Problems[0].Field; {
	case field == sizeField:
		refusal.Code = "ContainerAppInvalidResourceTotal"
	case field == sizeField+".cpu":
		refusal.Code = "ContainerAppContainersInvalidCpu"
	case field == sizeField+".memory":
		refusal.Code = "ContainerAppContainersInvalidMemory"
	case field == secretsField:
		refusal.Code = "ContainerAppSecretInUse"
	case strings.HasPrefix(field, secretsField) && (strings.HasSuffix(field, ".value") || strings.HasSuffix(field, ".identity")):
		refusal.Code = "ContainerAppSecretInvalid"
	case strings.HasSuffix(field, ".keyVaultUrl"):
		refusal.Code = "ContainerAppSecretKeyVaultUrlInvalid"
	case strings.HasSuffix(field, ".secretRef"):
		refusal.Code = "ContainerAppSecretRefNotFound"
	case strings.HasSuffix(field, ".external"):
		refusal.Code = "ContainerAppTcpRequiresVnet"
	}
	return refusal
}
