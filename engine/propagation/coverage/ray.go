package coverage

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// ray is the ground along the middle of a sector. One goroutine uses it, for one sector after another.
type ray struct {
	*sweep
	diffraction *diffraction
	path        rf.Path // with the heights that diffraction takes
	stepKm      float64
	// antennaM is the height of the station's antenna above sea level.
	antennaM float64

	ground []float64
	sums   []rf.GroundSums // up to each point
	// curved has the ground as it falls away with the earth's curve, so that signals go straight. level has it as it is.
	curved, level skyline

	// Room that is used again:
	targets []target
	points  []terrain.Point
	short   []float64
	bands   []band
}

// target is a cell of the sector.
type target struct {
	spot
	way         heading
	km, groundM float64
}

func newRay(w *sweep) *ray {
	path := w.Model.Lifted(w.budget.path)
	return &ray{
		sweep: w, diffraction: w.diffraction(path.Freq), path: path, stepKm: w.Ground.StepKm(), antennaM: w.groundM + path.FromM,
	}
}

// serve works out the cells of the sector whose middle has that turn.
func (r *ray) serve(cells []spot, turn float64) {
	farthestKm := r.aim(cells)
	if len(r.targets) == 0 {
		return
	}
	r.cast(turn, farthestKm)
	if r.known != nil {
		r.sift()
	}
	c := crossing{ray: r}
	for i := range r.targets {
		t := &r.targets[i]
		r.record(t.spot, t.way, t.km, c.lossTo(t))
	}
}

// aim makes targets of the cells whose ground is known.
func (r *ray) aim(cells []spot) (farthestKm float64) {
	r.points, r.targets = r.points[:0], r.targets[:0]
	for _, at := range cells {
		lat, lon := r.compass.rows[at.y].degrees, r.compass.lon+r.compass.columns[at.x].degrees
		r.points = append(r.points, terrain.Point{Lat: lat, Lon: lon})
	}
	r.Ground.Measure(r.points)
	for i, at := range cells {
		if math.IsNaN(r.points[i].Height) {
			r.voids.Add(1)
			continue
		}
		way := r.compass.heading(at)
		km := way.km()
		r.targets = append(r.targets, target{at, way, km, r.points[i].Height})
		if km > farthestKm {
			farthestKm = km
		}
	}
	return farthestKm
}

// cast reads the ground, to the first step past a distance.
func (r *ray) cast(turn, km float64) {
	steps := int(km/r.stepKm) + 1
	track := r.compass.trackOut(turn, float64(steps)*r.stepKm)
	r.ground = r.profile(r.ground, &track, steps)
	r.sums = slices.Grow(r.sums[:0], steps+1)[:steps+1]
	var sums rf.GroundSums
	for i := 1; i <= steps; i++ {
		km := float64(i) * r.stepKm
		sums.Add(km-r.stepKm, r.ground[i-1], km, r.ground[i])
		r.sums[i] = sums
	}
	r.level.build(r.ground, r.antennaM, 0)
	r.curved.build(r.ground, r.antennaM, dropM(r.stepKm))
}

// profile reads the ground along a track, into room that it takes.
func (r *ray) profile(room []float64, t *track, steps int) []float64 {
	r.points, room = r.points[:0], append(room[:0], r.groundM)
	perStep := 1 / float64(steps)
	for i := 1; i <= steps; i++ {
		r.points = append(r.points, t.at(float64(i)*perStep))
	}
	r.Ground.Measure(r.points)
	for i := range r.points {
		room = append(room, r.points[i].Height)
	}
	terrain.Bridge(room)
	return room
}

// dropM returns how far the earth has fallen away from the horizontal at a distance.
func dropM(km float64) float64 { return km * km * (500 / rf.StandardEarthKm) }

// picks is the points of the ray that decide a path, each once.
type picks struct {
	points [5]int32
	count  int
}

func (p *picks) add(point int32) {
	if point > 0 && !slices.Contains(p.points[:p.count], point) {
		p.points[p.count] = point
		p.count++
	}
}

// pick looks among the points up to last, for a path to ground of that height.
func (r *ray) pick(p *picks, last int32, km, groundM float64) {
	p.count = 0
	distance, level := km/r.stepKm, groundM+r.path.ToM-r.antennaM
	curved := level - dropM(km)
	horizon := r.curved[last].horizon
	if r.curved[horizon].slope*distance <= curved { // within sight
		const enough = 0.6 * 0.6 // of the Fresnel radius, squared, which costs nothing
		p.add(r.curved.tightest(last, curved/distance, distance, enough*r.budget.zone*r.stepKm*r.stepKm/km))
		return
	}
	p.add(horizon)
	p.add(r.curved.seenFrom(last, distance, curved))
	if horizon := r.level[last].horizon; r.level[horizon].slope*distance > level { // the smooth surface is lowered
		other := r.level.seenFrom(last, distance, level)
		p.add(horizon)
		p.add(other)
		p.add(r.level.highestAbove(other, level/distance))
	}
}
