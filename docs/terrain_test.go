package docs_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
)

var packedHills = sync.OnceValue(func() []byte {
	return terraintest.Packed(terraintest.Tile(terrain.Cell{}, terraintest.Hills))
})

// TestMain has `meshctl terrain pull` get the same made-up hills for every tile, from a mirror on loopback.
func TestMain(m *testing.M) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packedHills()) }))
	defer mirror.Close()
	if err := os.Setenv("MESHBENCH_TERRAIN_URL", mirror.URL); err != nil {
		panic(err)
	}
	m.Run()
}
