package coverage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/mapfile"
)

func themeOf(showCount bool) *mapfile.Theme {
	if showCount {
		return mapfile.Count
	}
	return mapfile.Chance
}

func newDocument(
	study *survey.Study, r *survey.Result, made *pb.CoverageMap, theme *mapfile.Theme,
) (*mapfile.Document, error) {
	ground, err := study.Sheet(r.Grid.Box)
	if err != nil {
		return nil, err
	}
	subject := cmp.Or(study.Fixture.GetName(), "the mesh")
	if len(study.Stations) == 1 {
		subject = study.Stations[0].Name
	}
	d := &mapfile.Document{
		Map: r.Map, Ground: ground, Theme: theme, Title: "Coverage of " + subject, Nodes: nodesOn(study, r),
		Notes: []string{Areas(made), made.GetBasis()},
	}
	for _, warning := range made.GetWarnings() {
		d.Notes = append(d.Notes, strings.ToUpper(warning[:1])+warning[1:]+".")
	}
	return d, nil
}

func nodesOn(study *survey.Study, r *survey.Result) (nodes []mapfile.Node) {
	mapped := map[string]bool{}
	for _, station := range study.Stations {
		mapped[station.Name] = true
	}
	for _, n := range study.Fixture.GetNodes() {
		if n.Lat != nil && r.Grid.Holds(n.GetLat(), n.GetLon()) {
			nodes = append(nodes, mapfile.Node{
				Name: n.GetName(), Role: codec.Word(n.GetRole()), Lat: n.GetLat(), Lon: n.GetLon(), Mapped: mapped[n.GetName()],
			})
		}
	}
	return nodes
}

// Areas says what a map covers, for people.
func Areas(m *pb.CoverageMap) string {
	text := fmt.Sprintf("%s covered with a chance of 50%% or more, and %s with 90%%",
		Km2(m.GetCoveredKm2()), Km2(m.GetReliableKm2()))
	if len(m.GetSites()) > 1 {
		text += fmt.Sprintf("; %s by two repeaters or more", Km2(m.GetRedundantKm2()))
	}
	return text + fmt.Sprintf(". Radius %g km, cells of %.0f m.", m.GetRadiusKm(), m.GetCellM())
}

// Km2 writes an area with no more digits than it deserves.
func Km2(area float64) string {
	if area < 10 {
		return fmt.Sprintf("%.2g km²", area)
	}
	return fmt.Sprintf("%.0f km²", area)
}
