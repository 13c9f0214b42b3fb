package day

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

type limited struct {
	engine.Engine
	limits engine.Limits
}

func (l limited) Limits() engine.Limits { return l.limits }

func TestBatchesAreEvenAndFew(t *testing.T) {
	limits := engine.Limits{Bytes: 100, Weight: func(o source.Object) int64 { return o.Size / 10 }, Batches: 4, Objects: 1000}
	for _, c := range []struct {
		objects   int
		batchSize config.Size
		want      []int
	}{
		{objects: 100, want: []int{100}},
		{objects: 102, want: []int{51, 51}},
		{objects: 800, want: []int{200, 200, 200, 200}},
		{objects: 11, batchSize: 50, want: []int{5, 5, 1}},
		{objects: 40, batchSize: 1, want: []int{10, 10, 10, 10}},
	} {
		var objects []source.Object
		for i := range c.objects {
			objects = append(objects, source.Object{Name: strconv.Itoa(i), Object: store.Object{Size: 10}})
		}
		d := &Dataset{Config: &config.Dataset{BatchSize: c.batchSize}, Engine: limited{limits: limits}}
		var got []int
		for _, batch := range (&transaction{Dataset: d, Tx: &state.Tx{}}).cut(objects) {
			got = append(got, len(batch.Objects))
		}
		require.Equal(t, c.want, got, "%+v", c)
	}
}
