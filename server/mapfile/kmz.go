package mapfile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"strings"
	"text/template"
)

// kml has an east that is over 180 across the date line, which is how Google Earth writes such a box.
// Viewers take a description for HTML, and the notes quote users' names, so those are escaped as both.
var kml = template.Must(template.New("kml").Funcs(template.FuncMap{"xml": escape}).Parse(xml.Header +
	`<kml xmlns="http://www.opengis.net/kml/2.2">
<Document>
  <name>{{xml .Title}}</name>
  <description>{{range .Notes}}{{html . | xml}} {{end}}</description>
  <GroundOverlay>
    <name>{{xml .Theme.Caption}}</name>
    <Icon><href>coverage.png</href></Icon>
    {{- with .Grid}}
    <LatLonBox>
      <north>{{printf "%.8f" .North}}</north>
      <south>{{printf "%.8f" .South}}</south>
      <east>{{printf "%.8f" .East}}</east>
      <west>{{printf "%.8f" .West}}</west>
    </LatLonBox>
    {{- end}}
  </GroundOverlay>
  <ScreenOverlay>
    <name>Legend</name>
    <Icon><href>legend.png</href></Icon>
    <overlayXY x="0" y="1" xunits="fraction" yunits="fraction"/>
    <screenXY x="0.01" y="0.99" xunits="fraction" yunits="fraction"/>
  </ScreenOverlay>
  {{- range .Nodes}}
  <Placemark>
    <name>{{xml .Name}}</name>
    <description>{{.Role}}</description>
    <Point><coordinates>{{printf "%.7f,%.7f" .Lon .Lat}}</coordinates></Point>
  </Placemark>
  {{- end}}
</Document>
</kml>
`))

func escape(text string) (string, error) {
	var escaped strings.Builder
	err := xml.EscapeText(&escaped, []byte(text))
	return escaped.String(), err
}

func (d *Document) kml() ([]byte, error) {
	var text bytes.Buffer
	err := kml.Execute(&text, d)
	return text.Bytes(), err
}

func (d *Document) kmz() ([]byte, error) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range []struct {
		name     string
		contents func() ([]byte, error)
	}{
		{"doc.kml", d.kml},
		{"coverage.png", func() ([]byte, error) { return PNG(d.Theme.Layer(d.Map)) }},
		{"legend.png", func() ([]byte, error) { return PNG(d.legend(newLettering(14), false).RGBA) }},
	} {
		contents, err := part.contents()
		if err != nil {
			return nil, err
		}
		w, err := archive.Create(part.name)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(contents); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return file.Bytes(), err
}
