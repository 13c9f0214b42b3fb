//go:build rig

package chaos

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/twmb/avro/ocf"
)

// spelling matches the person, and not the neighbour whose name has one more digit.
func spelling(person string) *regexp.Regexp { return regexp.MustCompile(person + `(\D|$)`) }

// filesWith returns the files of the warehouse that spell the person once they are decoded, old versions included.
func (tr *trial) filesWith(person string) (keys []string) {
	files, err := tr.files.contents(tr.ctx, warehouseFolder)
	must(tr.t, err)
	for key, data := range files {
		text, err := decode(tr.ctx, data)
		if err != nil {
			tr.t.Fatalf("%s: %v", key, err)
		}
		if spelling(person).Match(text) {
			keys = append(keys, key)
		}
	}
	return keys
}

// decode gives a Parquet file's footer with its rows, since that has the statistics.
func decode(ctx context.Context, data []byte) (text []byte, _ error) {
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		const trailer = 8 // The footer's length, and the magic again.
		if !bytes.HasSuffix(data, []byte("PAR1")) || len(data) < trailer {
			return data, nil // A killed worker has not finished it.
		}
		footer := data[len(data)-trailer-int(binary.LittleEndian.Uint32(data[len(data)-trailer:])):]
		rows, err := parquetRows(ctx, data)
		return fmt.Append(bytes.Clone(footer), rows), err
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		unpacker, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(unpacker)
	case bytes.HasPrefix(data, []byte("Obj\x01")):
		file, err := ocf.NewReader(bytes.NewReader(data))
		for err == nil {
			var record any
			err = file.Decode(&record)
			text = fmt.Appendf(text, "%s\n", record) // That spells the bounds, which are bytes.
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		return text, file.Close()
	}
	return data, nil
}
