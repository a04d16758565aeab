package compare

import (
	"bytes"
	_ "embed"
	"html/template"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

//go:embed report.html
var reportSource string

var reportTemplate = sync.OnceValue(
	func() *template.Template { return template.Must(template.New("").Parse(reportSource)) },
)

type page struct {
	*pb.CompareResult
	Arms         map[string]*pb.CompareArm
	Seeds, Shown int
	Length       string
	Figures      []figure
	Notes        []string
}

type figure struct {
	Row
	// Clear says that B is higher or lower.
	Clear bool
	Plot  *plot
}

// HTML returns a result from Run as a page with plots. It is one file, with no script, that loads nothing.
func HTML(r *pb.CompareResult) ([]byte, error) {
	runs := r.GetA().GetRuns()
	p := page{
		CompareResult: r, Arms: map[string]*pb.CompareArm{labels[0]: r.GetA(), labels[1]: r.GetB()},
		Seeds: len(runs), Shown: min(len(runs), maxPoints), Notes: Notes(r),
		Length: codec.FormatDuration(time.Duration(runs[0].GetSimulatedS() * float64(time.Second)).Round(time.Millisecond)),
	}
	for i, row := range Rows(r) {
		d := r.GetDifferences()[i]
		pairs := pairsOf(workflows.Figures[i], runs, r.GetB().GetRuns())
		p.Figures = append(p.Figures, figure{row, isClear(d), plotOf(d, pairs)})
	}
	var out bytes.Buffer
	err := reportTemplate().Execute(&out, p)
	return out.Bytes(), err
}
