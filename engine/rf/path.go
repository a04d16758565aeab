package rf

import "math"

// StandardEarthKm is the earth's radius as radio waves meet it in a standard atmosphere.
const StandardEarthKm = EarthRadiusKm * 4 / 3

// Path is the geometry between two antennas. Its methods follow Recommendation ITU-R P.526.
type Path struct {
	Freq       Hz
	DistanceKm float64
	// FromM and ToM are the antennas' heights above the ground.
	FromM, ToM float64
	// Ground holds the heights above sea level, evenly spaced from one end to the other. Nil is a smooth earth.
	Ground []float64
	// EarthKm is the effective radius of the earth; StandardEarthKm if it is zero.
	EarthKm float64
}

func (p Path) earthKm() float64 {
	if p.EarthKm == 0 {
		return StandardEarthKm
	}
	return p.EarthKm
}

func (p Path) wavelengthM() float64 { return 299_792_458 / float64(p.Freq) }

// FreeSpace returns the loss with nothing in the way. Antennas are taken to be at least a metre apart.
func (p Path) FreeSpace() DB {
	along, up := 1000*p.DistanceKm, p.FromM-p.ToM
	perMetre := 4 * math.Pi / p.wavelengthM()
	return DB(10 * math.Log10(max(1, along*along+up*up)*perMetre*perMetre))
}

// Diffraction returns what the ground and the earth's curve add to FreeSpace.
func (p Path) Diffraction() DB {
	switch {
	case p.DistanceKm < 0.001:
		return 0
	case len(p.Ground) < 3:
		return p.sphericalEarth()
	}
	return p.deltaBullington()
}

// sphericalEarth is the loss over a smooth earth at any distance (section 3.2).
func (p Path) sphericalEarth() DB {
	const lowestM = 0.1 // the method divides by the heights
	h1, h2, d, earth := max(p.FromM, lowestM), max(p.ToM, lowestM), p.DistanceKm, p.earthKm()
	roots := math.Sqrt(h1) + math.Sqrt(h2)
	grazingEarth := 500 * d * d / (roots * roots) // the radius at which each end is on the other's horizon
	if grazingEarth >= earth {
		return max(0, p.firstTerm(earth, h1, h2))
	}
	c, m := (h1-h2)/(h1+h2), 250*d*d/(earth*(h1+h2))
	b := 2 * math.Sqrt((m+1)/(3*m)) * math.Cos(math.Pi/3+math.Acos(1.5*c*math.Sqrt(3*m/((m+1)*(m+1)*(m+1))))/3)
	d1 := d / 2 * (1 + b)
	d2 := d - d1
	clearance := ((h1-500*d1*d1/earth)*d2 + (h2-500*d2*d2/earth)*d1) / d
	needed := 0.552 * p.FresnelM(d1)
	if clearance >= needed {
		return 0
	}
	return DB(1-clearance/needed) * max(0, p.firstTerm(grazingEarth, h1, h2))
}

// firstTerm is the first term of the residue series (section 3.1.1), for vertical polarisation over average land.
func (p Path) firstTerm(earthKm, h1, h2 float64) DB {
	const permittivity, conductivity = 22, 0.003
	ghz := float64(p.Freq) / 1e9
	lossy := 18 * conductivity / ghz
	scale := math.Cbrt(earthKm * ghz)
	k := 0.036 / scale * math.Sqrt((permittivity*permittivity+lossy*lossy)/math.Hypot(permittivity-1, lossy))
	kk := k * k
	beta := (1 + 1.6*kk + 0.67*kk*kk) / (1 + 4.5*kk + 1.53*kk*kk)

	x := 21.88 * beta * scale / earthKm * p.DistanceKm
	var distanceGain float64
	if x >= 1.6 {
		distanceGain = 11 + 10*math.Log10(x) - 17.6*x
	} else {
		ln := math.Log(x)
		distanceGain = -20/math.Ln10*ln - 5.6488*math.Exp(1.425*ln)
	}
	perMetre, least := 0.9575*beta*beta*ghz/scale, 2+20*math.Log10(k)
	return DB(-distanceGain - max(heightGain(perMetre*h1), least) - max(heightGain(perMetre*h2), least))
}

func heightGain(b float64) float64 {
	if b > 2 {
		return 17.6*math.Sqrt(b-1.1) - 5*math.Log10(b-1.1) - 8
	}
	return 20 * math.Log10(b+0.1*b*b*b)
}

// FresnelM returns the radius of the first Fresnel zone at a distance from the first end.
func (p Path) FresnelM(km float64) float64 {
	return math.Sqrt(max(0, 1000*p.wavelengthM()*km*(p.DistanceKm-km)/p.DistanceKm))
}

// BulgeM returns how far the earth stands above the straight line between the ends' sea levels.
func (p Path) BulgeM(km float64) float64 { return 500 * km * (p.DistanceKm - km) / p.earthKm() }
