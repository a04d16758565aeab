//go:build unix

package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// readStrictly refuses fields that are unknown, missing or of the wrong type.
func readStrictly(into interface{ UnmarshalJSONStrict([]byte) error }, text []byte) error {
	err := into.UnmarshalJSONStrict(text)
	if flaws, isList := errors.AsType[cog.BuildErrors](err); isList && len(flaws) == 0 {
		return nil // which is how the SDK says that all is well
	}
	return err
}

// checkDashboard holds a dashboard to Grafana's own schema. That passes over a kind of panel that it has not been
// given, and over a query that takes its panel's data source, so those are seen to here.
func checkDashboard(text []byte) error {
	schema := cog.NewRuntime()
	schema.RegisterPanelcfgVariant(bargauge.VariantConfig())
	schema.RegisterPanelcfgVariant(stat.VariantConfig())
	schema.RegisterPanelcfgVariant(timeseries.VariantConfig())

	var whole, strict dashboard.Dashboard //nolint:staticcheck // the schema of the Grafana in compose.yaml
	var parts struct {
		Panels []struct {
			Type    string
			Targets []json.RawMessage
		}
	}
	flaws := []error{
		readStrictly(&strict, text), json.Unmarshal(text, &whole), json.Unmarshal(text, &parts),
	}
	for _, panel := range parts.Panels {
		if _, known := schema.ConfigForPanelcfgVariant(panel.Type); !known {
			flaws = append(flaws, fmt.Errorf("no schema is registered for the panel type %q", panel.Type))
		}
		for _, query := range panel.Targets {
			flaws = append(flaws, readStrictly(new(prometheus.Dataquery), query))
		}
	}
	return errors.Join(append(flaws, whole.Validate())...)
}

func TestTheDashboardsMeetGrafanasSchema(t *testing.T) {
	for _, name := range must(filepath.Glob("grafana/dashboards/*.json")) {
		text := read(name)
		if err := checkDashboard([]byte(text)); err != nil {
			t.Errorf("%s:\n%v", name, err)
		}
		for _, change := range [][2]string{
			{`"gridPos"`, `"gridpos"`}, {`"legendFormat"`, `"legend"`}, {`"reduceOptions"`, `"reduce"`},
			{`"timeseries"`, `"timesery"`}, {`"w": `, `"w": 9`},
		} {
			right, wrong := change[0], change[1]
			spoilt := []byte(strings.Replace(text, right, wrong, 1))
			if !json.Valid(spoilt) || checkDashboard(spoilt) == nil {
				t.Errorf("%s passes with %s in place of %s", name, wrong, right)
			}
		}
	}
}
