package mapfile

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"strings"
)

type feature struct {
	Type       string         `json:"type"`
	Properties map[string]any `json:"properties"`
	Geometry   geometry       `json:"geometry"`
}

type geometry struct {
	Type        string `json:"type"`
	Coordinates any    `json:"coordinates"`
}

// geoJSON has a MultiPolygon for each of three chances, within each other, and a Point for each node.
// The properties fill and fill-opacity are those that geojson.io and GitHub draw by.
func (d *Document) geoJSON() ([]byte, error) {
	var features []feature
	for _, class := range []Class{Chance.Classes[0], Chance.Classes[2], Chance.Classes[4]} {
		inside := func(cell int) bool { return d.Chance[cell] >= class.least }
		percent := math.Round(100 * float64(class.least))
		features = append(features, feature{"Feature", map[string]any{
			"name": fmt.Sprintf("%g%% or more", percent), "least_chance": percent / 100,
			"area_km2": math.Round(100*d.Km2(inside)) / 100, "fill": class.Hex(), "fill-opacity": 0.5, "stroke-width": 0,
		}, geometry{"MultiPolygon", d.polygons(inside)}})
	}
	for _, n := range d.Nodes {
		properties := map[string]any{"name": n.Name, "role": n.Role, "mapped": n.Mapped}
		features = append(features, feature{"Feature", properties, geometry{"Point", [2]float64{n.Lon, n.Lat}}})
	}
	return json.Marshal(struct {
		Type        string    `json:"type"`
		Description string    `json:"description"`
		Features    []feature `json:"features"`
	}{"FeatureCollection", d.Title + ". " + strings.Join(d.Notes, " "), features})
}

// polygons are in degrees, and cut at the date line, as RFC 7946 asks.
func (d *Document) polygons(inside func(cell int) bool) []polygon {
	g, all := d.Grid, []polygon{}
	cut := -1 // the column that begins at the date line
	if x, _ := g.Place(0, 180); x >= 0 && x <= float64(g.Columns) {
		cut = int(math.Round(x))
	}
	for _, side := range []struct {
		first, end int
		dateLine   float64
	}{{0, max(0, cut), 180}, {max(0, cut), g.Columns, -180}} {
		area := image.Rect(side.first, 0, side.end, g.Rows)
		for _, p := range outlines(area, func(cell image.Point) bool { return inside(cell.Y*g.Columns + cell.X) }) {
			for _, r := range p {
				for i, corner := range r {
					r[i] = d.degrees(corner)
					if corner[0] == float64(cut) {
						r[i][0] = side.dateLine
					}
				}
			}
			all = append(all, p)
		}
	}
	return all
}

// degrees returns the longitude and the latitude of a corner, to about a thousandth of a cell.
func (d *Document) degrees(corner [2]float64) [2]float64 {
	g := d.Grid
	perDegree := math.Pow(10, math.Ceil(math.Log10(500/g.CellLat())))
	lon, lat := math.Remainder(g.West+corner[0]*g.CellLon(), 360), g.North-corner[1]*g.CellLat()
	return [2]float64{math.Round(lon*perDegree) / perDegree, math.Round(lat*perDegree) / perDegree}
}
