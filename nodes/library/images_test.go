package library_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

const (
	rakMark, xiaoMark           = "RAK 4631", "Seeed Xiao-nrf52"
	repeaterMark, companionMark = "Repeater ID: ", "/contacts3"
)

// imageWith returns the file of an image that has some texts, and whose first instruction is undefined.
func imageWith(texts ...string) []byte {
	data := binary.LittleEndian.AppendUint64(nil, 0x00026009_20040000)
	data = fmt.Appendf(data, "\x00\xde%s\x00", strings.Join(texts, "\x00"))
	return (&image.Image{Base: 0x26000, Data: data}).UF2()
}

func folderOf(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

func TestImagesRunOnlyWhereTheyAreNamed(t *testing.T) {
	lib := open(t, t.TempDir())
	got(lib.Import(t.Context(), folderOf(t, map[string][]byte{
		"old.uf2":  imageWith(rakMark, repeaterMark, "v1.9.0-abc"),
		"new.uf2":  imageWith(rakMark, repeaterMark, "v1.15.0-def"),
		"xiao.uf2": imageWith(xiaoMark, repeaterMark, "v1.16.0"),
	}), ""))(t)
	for name, want := range map[string]string{
		"RAK_4631": "v1.15.0-def", "rak4631": "v1.15.0-def", "RAK_4631-1.9.0": "v1.9.0-abc", "Xiao_nrf52-v1.16.0": "v1.16.0",
	} {
		if build := got(lib.Resolve(t.Context(), name, meshcore, repeater))(t); build.Firmware != want {
			t.Errorf("%s is %s, want %s", name, build.Firmware, want)
		}
	}
	if !lib.Empty(meshcore) || lib.Has(library.Newest) {
		t.Error("an image counts as a native build")
	}
	add(t, lib, version("v1.2.0"), "")
	if build := got(lib.Resolve(t.Context(), library.Newest, meshcore, repeater))(t); build.Board != "" {
		t.Errorf("native is %v", build)
	}
	for name, want := range map[string]string{
		"1.16.0":          `has no firmware "1.16.0"`,
		"RAK4631-v1.17.1": "`meshctl firmware pull --board RAK_4631 v1.17.1`",
		"Heltec_t114":     "`meshctl firmware pull --board Heltec_t114`",
	} {
		_, err := lib.Resolve(t.Context(), name, meshcore, repeater)
		refused(t, err, apierr.NotFound, want)
	}
	_, err := lib.Resolve(t.Context(), "RAK_4631", meshcore, room)
	refused(t, err, apierr.NotFound, "has no room build; add one with `meshctl firmware pull --board RAK_4631`")
}

func TestAnImageThatDoesNotStartFailsItsCheck(t *testing.T) {
	dir := folderOf(t, map[string][]byte{"a.uf2": imageWith(rakMark, repeaterMark)})
	build := got(open(t, t.TempDir()).Check(t.Context(), dir))(t)[0]
	if build.Passed() || !strings.Contains(build.Checks[0].Detail, "pc=0x00026008") {
		t.Errorf("the checks are %+v", build.Checks)
	}
}

func TestADirectoryOfImagesPassesOverOthersButNotOverDamage(t *testing.T) {
	lib, ble := open(t, t.TempDir()), imageWith(rakMark, companionMark, "MeshCore-", "v1.15.0")
	files := map[string][]byte{"ble.uf2": ble}
	_, err := lib.Resolve(t.Context(), folderOf(t, files), meshcore, companion)
	refused(t, err, apierr.Invalid, "ble.uf2 is a BLE companion")

	files["a.uf2"] = imageWith(xiaoMark, companionMark, "v1.15.0")
	files["b.uf2"] = imageWith(rakMark, companionMark, "v1.15.0")
	files["c.uf2"] = imageWith("T1000-E", companionMark, "v1.16.0")
	if build := got(lib.Resolve(t.Context(), folderOf(t, files), meshcore, companion))(t); build.Label != "RAK_4631-v1.15.0" {
		t.Errorf("it runs %v", build)
	}
	_, err = lib.Resolve(t.Context(), folderOf(t, files), meshcore, repeater)
	refused(t, err, apierr.NotFound, "has no image for a meshcore repeater")
	_, err = lib.Import(t.Context(), filepath.Join(folderOf(t, files), "c.uf2"), "")
	refused(t, err, apierr.Invalid, "c.uf2 is for a board that is not emulated; these are: RAK_4631")

	files["b.uf2"] = files["b.uf2"][:500]
	_, err = lib.Resolve(t.Context(), folderOf(t, files), meshcore, companion)
	refused(t, err, apierr.Invalid, "b.uf2 is damaged")
}

func TestPullTakesABoardsImages(t *testing.T) {
	h, lib := newHub(t), open(t, t.TempDir())
	publish := func(tag string, names ...string) {
		var assets []object
		for _, name := range names {
			content := imageWith(rakMark, map[byte]string{'r': repeaterMark, 'c': companionMark}[tag[0]], name)
			h.programs["/"+name] = content
			assets = append(assets, object{
				"name": name, "size": len(content), "browser_download_url": h.api.URL + "/" + name,
				"digest": fmt.Sprintf("sha256:%x", sha256.Sum256(content)),
			})
		}
		h.releases = append(h.releases, object{"tag_name": tag, "assets": assets})
	}
	publish("repeater-v1.9.0", "RAK_4631_repeater-v1.9.0-abc.uf2")
	publish("repeater-v1.15.0", "RAK_4631_repeater_bridge_rs232-v1.15.0-def.uf2", "RAK_4631_repeater-v1.15.0-def.zip",
		"RAK_4631_repeater-v1.15.0-def.uf2")
	publish("companion-v1.15.0", "RAK_4631_companion_radio_ble-v1.15.0-def.uf2", "RAK_4631_companion_radio_usb-v1.15.0-def.uf2")
	var assets []string
	must(t, lib.Pull(t.Context(), h.Source, got(lib.ImageName("rak4631", library.Newest))(t), func(p library.Progress) {
		if p.Build != nil {
			assets = append(assets, p.Build.Label+" "+filepath.Base(p.Asset))
		}
	}))
	want := "[RAK_4631-v1.15.0 RAK_4631_companion_radio_usb-v1.15.0-def.uf2 RAK_4631-v1.15.0 RAK_4631_repeater-v1.15.0-def.uf2]"
	if fmt.Sprint(assets) != want {
		t.Errorf("it pulled %v", assets)
	}
	refused(t, lib.Pull(t.Context(), h.Source, "RAK_4631-2.0", quiet), apierr.NotFound, "the newest are v1.15.0, v1.9.0")
	refused(t, lib.Pull(t.Context(), h.Source, "Xiao_nrf52", quiet), apierr.NotFound, "no images are published for Xiao_nrf52")
	_, err := lib.ImageName("Heltec_v3", library.Newest)
	refused(t, err, apierr.NotFound, `the board "Heltec_v3" is not emulated`)

	h.programs["/RAK_4631_repeater-v1.9.0-abc.uf2"] = imageWith(rakMark, repeaterMark, "changed")
	refused(t, lib.Pull(t.Context(), h.Source, "RAK_4631-1.9.0", quiet), apierr.Unavailable, "its sha256 is")
}
