package terrain

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// endings are what follows a tile's name in the name of its file, in order of preference.
var endings = []string{".HGT", ".HGT.GZ", ".HGT.ZIP", ".SRTMGL1.HGT.ZIP", ".SRTMGL3.HGT.ZIP", ".ZIP"}

// readTile reads a regular file, packed or not.
func readTile(file string, info os.FileInfo, cell Cell) (*tile, error) {
	if !info.Mode().IsRegular() || info.Size() > 2*MaxTileBytes {
		return nil, fmt.Errorf("%s is not an SRTM tile: %w", file, wrongSize(info.Size()))
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("terrain: %w", err)
	}
	data, err = Unpack(file, data, cell)
	if err != nil {
		return nil, fmt.Errorf("%s is not an SRTM tile: %w", file, err)
	}
	t := &tile{sides[int64(len(data))], data}
	t.fillSea(cell)
	return t, nil
}

// Unpack returns the contents of a cell's .hgt file, from those of a file whose name ends in .hgt, .gz or .zip.
func Unpack(name string, data []byte, cell Cell) (heights []byte, err error) {
	switch strings.ToLower(path.Ext(name)) {
	case ".gz":
		heights, err = gunzip(data)
	case ".zip":
		heights, err = unzip(data, cell)
	default:
		heights = data
	}
	if err != nil {
		return nil, err
	}
	if _, ok := sides[int64(len(heights))]; !ok {
		return nil, wrongSize(int64(len(heights)))
	}
	return heights, nil
}

func wrongSize(size int64) error {
	return fmt.Errorf("it has %d bytes, not %d or %d rows of as many 2-byte heights", size, coarseSide, fineSide)
}

func gunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, damaged(err)
	}
	return readPacked(r)
}

// unzip finds the tile in any folder of the archive.
func unzip(data []byte, cell Cell) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	for _, file := range archive.File {
		name := strings.ToUpper(path.Base(file.Name))
		if !strings.HasPrefix(name, cell.stem()) || !strings.HasSuffix(name, ".HGT") {
			continue
		}
		r, err := file.Open()
		if err != nil {
			return nil, damaged(err)
		}
		return readPacked(r)
	}
	return nil, fmt.Errorf("the archive does not hold %s", cell)
}

// readPacked reads to the end, where the checksum is, but no further than a tile can go.
func readPacked(r io.Reader) ([]byte, error) {
	heights, err := io.ReadAll(io.LimitReader(r, MaxTileBytes+1))
	switch {
	case err != nil:
		return nil, damaged(err)
	case len(heights) > MaxTileBytes:
		return nil, errors.New("it unpacks to more than a tile of 1 arc-second")
	}
	return heights, nil
}

func damaged(err error) error { return fmt.Errorf("it cannot be unpacked: %w", err) }

// stem is the tile's name without an ending.
func (c Cell) stem() string { return strings.TrimSuffix(c.String(), ".hgt") }
