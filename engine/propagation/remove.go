package propagation

// Remove takes a site out of every other's paths. Its number is not given again.
func (l *Landscape) Remove(id int32) {
	l.CallOff()
	l.index.remove(id, &l.sites[id])
}
