package coverage_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func gdal(t *testing.T, input, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, &complaints)
	}
	return string(out)
}

// valuesAt returns the bands of a raster at each place, as GDAL finds them.
func valuesAt(t *testing.T, file string, bounds *pb.Bounds, places []*pb.CoverageMap_Place) (values [][]float64) {
	t.Helper()
	var input strings.Builder
	for _, p := range places {
		fmt.Fprintln(&input, terrain.Box{West: bounds.GetWest(), East: bounds.GetEast()}.Unwrap(p.GetLon()), p.GetLat())
	}
	var all []float64
	for word := range strings.FieldsSeq(gdal(t, input.String(), "gdallocationinfo", "-valonly", "-wgs84", file)) {
		all = append(all, must(strconv.ParseFloat(word, 64)))
	}
	if len(all) == 0 || len(all)%len(places) != 0 {
		t.Fatalf("%s has %d values for %d places", file, len(all), len(places))
	}
	return slices.Collect(slices.Chunk(all, len(all)/len(places)))
}

func TestGDALOpensTheFilesAtTheRightPlace(t *testing.T) {
	for name, c := range map[string]struct {
		lat, lon float64
		tiles    []terrain.Cell
	}{
		"in Scotland":          {56.5, -2.5, []terrain.Cell{fife}},
		"across the date line": {-16.5, 179.99, []terrain.Cell{{Lat: -17, Lon: 179}, {Lat: -17, Lon: -180}}},
	} {
		t.Run(name, func(t *testing.T) {
			fixture := fmt.Sprintf(`nodes: [{name: "<A & B> 🛰", role: repeater, lat: %v, lon: %v, height_m: 10}]`, c.lat, c.lon)
			req := &pb.CoverageMapRequest{Spec: spec(fixture, 8), Formats: []pb.MapFormat{
				pb.MapFormat_MAP_FORMAT_GEOTIFF, pb.MapFormat_MAP_FORMAT_KMZ, pb.MapFormat_MAP_FORMAT_GEOJSON,
			}}
			for i := range 100 {
				lat, lon := c.lat+0.011*(float64(i/10)-4.5), c.lon+0.011*(float64(i%10)-4.5)
				req.Places = append(req.Places, &pb.CoverageMapRequest_Place{Lat: lat, Lon: math.Remainder(lon, 360)})
			}
			m := makeMap(t, over(terraintest.Dir(t, terraintest.Hills, c.tiles...)), req)
			var files []string
			for i, name := range []string{"map.tif", "map.kmz", "map.geojson"} {
				files = append(files, filepath.Join(t.TempDir(), name))
				must(0, os.WriteFile(files[i], m.GetFiles()[i].GetData(), 0o600))
			}
			wantRasters(t, m, files[0], files[1])
			wantOutline(t, m, files[2])
		})
	}
}

func wantRasters(t *testing.T, m *pb.CoverageMap, geoTIFF, kmz string) {
	t.Helper()
	bands, pixels := valuesAt(t, geoTIFF, m.GetBounds(), m.GetPlaces()), valuesAt(t, kmz, m.GetBounds(), m.GetPlaces())
	painted := 0
	for i, p := range m.GetPlaces() {
		chance, count, margin := bands[i][0], bands[i][1], bands[i][2]
		if !(math.Abs(chance-p.GetChance()) < 0.002 && count == float64(p.GetRepeaters()) && math.Abs(margin-p.GetMarginDb()) < 0.06) {
			t.Errorf("the GeoTIFF has %v at %v", bands[i], p)
		}
		class := pixels[i][0]
		if (class > 0) != (chance >= 0.1) || (class >= 3) != (count == 1) {
			t.Errorf("the KMZ has class %v at %v", class, p)
		}
		painted += int(min(class, 1))
	}
	if painted < 10 || painted > 90 {
		t.Errorf("with %d places of 100 painted, a shifted map would not show", painted)
	}
}

func wantOutline(t *testing.T, m *pb.CoverageMap, geoJSON string) {
	t.Helper()
	var holds []string
	for _, p := range m.GetPlaces() {
		holds = append(holds, fmt.Sprintf("ST_Contains(geometry, MakePoint(%v, %v))", p.GetLon(), p.GetLat()))
	}
	query := "SELECT ST_IsValid(geometry) AS valid, ST_Area(geometry, 0) / 1e6 AS km2, ST_MinX(geometry) AS west, " +
		"ST_MaxX(geometry) AS east, " + strings.Join(holds, " || ") + " AS holds FROM map WHERE least_chance = 0.5"
	var reply struct {
		Features []struct {
			Properties struct {
				Valid, Km2, West, East float64
				Holds                  string
			}
		}
	}
	out := gdal(t, "", "ogr2ogr", "-f", "GeoJSON", "-dialect", "sqlite", "-sql", query, "/vsistdout/", geoJSON)
	must(0, json.Unmarshal([]byte(out), &reply))
	got, want := reply.Features[0].Properties, ""
	for _, p := range m.GetPlaces() {
		want += fmt.Sprint(p.GetRepeaters())
	}
	if got.Valid != 1 || math.Abs(got.Km2/m.GetCoveredKm2()-1) > 0.01 || got.West < -180 || got.East > 180 || got.Holds != want {
		t.Errorf("the outline is %+v; want %v km², holding %s", got, m.GetCoveredKm2(), want)
	}
}

func TestANodesNameStaysText(t *testing.T) {
	const name = `<img src=x>]]>&amp;"`
	m := makeMap(t, over(""), &pb.CoverageMapRequest{
		Spec:    spec(fmt.Sprintf("nodes: [{name: %q, role: repeater, lat: 1, lon: 1}]", name), 1),
		Formats: []pb.MapFormat{pb.MapFormat_MAP_FORMAT_KMZ, pb.MapFormat_MAP_FORMAT_GEOJSON},
	})
	kmz := m.GetFiles()[0].GetData()
	var kml struct {
		Description string `xml:"Document>description"`
		Node        string `xml:"Document>Placemark>name"`
	}
	must(0, xml.NewDecoder(must(must(zip.NewReader(bytes.NewReader(kmz), int64(len(kmz)))).Open("doc.kml"))).Decode(&kml))
	// A viewer takes the description for HTML. It names the node, whose coverage goes on past the radius.
	if kml.Node != name || !strings.Contains(kml.Description, "&lt;img src=x&gt;") || strings.Contains(kml.Description, "<") {
		t.Errorf("the KML has %+v", kml)
	}
	var geo struct {
		Features []struct{ Properties struct{ Name string } }
	}
	must(0, json.Unmarshal(m.GetFiles()[1].GetData(), &geo))
	if got := geo.Features[len(geo.Features)-1].Properties.Name; got != name {
		t.Errorf("the GeoJSON has %q", got)
	}
}
