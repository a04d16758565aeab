package session

// Terrain returns the directory of the session's tiles, or "" on flat ground.
func (st *State) Terrain() string { return st.spec.GetTerrain() }
