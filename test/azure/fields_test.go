package azure

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// schemaBlock is a block in the output of `tofu providers schema`.
type schemaBlock struct {
	Attributes map[string]json.RawMessage
	Blocks     map[string]struct{ Block schemaBlock } `json:"block_types"`
}

func (b schemaBlock) fields(prefix string) (all []string) {
	for name := range b.Attributes {
		all = append(all, prefix+name)
	}
	for name, inner := range b.Blocks {
		all = append(all, inner.Block.fields(prefix+name+".")...)
	}
	return all
}

// documentedFields has the fields in the page's tables, each under the blocks that its heading names.
func documentedFields(t *testing.T) map[string]bool {
	name, row := regexp.MustCompile("`([a-z_.]+)`"), regexp.MustCompile(`^\|(.*?)\| (Acts|Stored|Computed|Provider) \|`)
	fields, blocks := map[string]bool{}, [][]string{{"", ""}}
	for line := range strings.Lines(string(testkit.Value(os.ReadFile("../../docs/reference/azure-fields.md"))(t))) {
		if strings.HasPrefix(line, "### ") {
			blocks = name.FindAllStringSubmatch(line, -1)
		}
		for _, field := range name.FindAllStringSubmatch(row.FindString(line), -1) {
			for _, block := range blocks {
				fields[strings.TrimPrefix(block[1]+"."+field[1], ".")] = true
			}
		}
	}
	return fields
}

func TestDocsSayOfEveryFieldOfTheRealProviderWhetherItActs(t *testing.T) {
	servertest.ToolPath(t, "BUNNYSIM_AZURERM")
	testkit.Isolated(t, func() {
		checkFieldsAreDocumented(t, connect(t, servertest.Sim(t, guarded)).tofu("basic")("providers", "schema", "-json"))
	})
}

func checkFieldsAreDocumented(t *testing.T, output string) {
	var schema struct {
		Providers map[string]struct {
			Resources map[string]struct{ Block schemaBlock } `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	testkit.Must(t, json.NewDecoder(strings.NewReader(output[max(0, strings.Index(output, `{"format_version"`)):])).Decode(&schema))
	var fields []string
	for _, provider := range schema.Providers {
		fields = append(fields, provider.Resources["azurerm_container_app"].Block.fields("")...)
	}
	if len(fields) < 100 {
		t.Fatalf("the schema has only %v", fields)
	}
	documented := documentedFields(t)
	for _, field := range fields {
		if !documented[field] {
			t.Errorf("azure-fields.md lacks %s", field)
		}
	}
}
