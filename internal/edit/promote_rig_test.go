//go:build rig

package edit_test

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/test/rig/athenaserver"
	. "github.com/daybook/daybook/test/testbed"
)

func TestLateSwitchOfAConversionUndoesNothing(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 5))
	require.Equal(t, day.Complete, b.Run().State)
	var held atomic.Bool
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isSwitch(call, r) && !held.Swap(true) { // Another attempt finishes, and a run follows, while the request is on its way.
			_, err := b.Convert()
			assert.NoError(t, err)
			b.Configure("transactional: true")
			b.Put(Key(2), Lines(2, 5))
			assert.Equal(t, day.Complete, b.Run().State)
		}
		next.ServeHTTP(w, r)
	})
	_, err := b.Convert()
	require.NoError(t, err)
	require.True(t, held.Load())
	b.RequireExact()
}

func TestRefusedSwitchLeavesThePlainTableReadable(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 5))
	require.Equal(t, day.Complete, b.Run().State)
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isSwitch(call, r) {
			http.Error(w, `{"__type":"InvalidInputException"}`, http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	_, err := b.Convert()
	require.ErrorContains(t, err, "InvalidInputException")
	b.RequireExact()
}

// isSwitch reports whether the call changes or drops the dataset's own entry in Glue.
func isSwitch(call athenaserver.Call, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body) // The rig has it in memory.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return (call.Operation == "UpdateTable" || call.Operation == "DeleteTable") && bytes.Contains(body, []byte(`"Name":"`+Name+`"`))
}

func TestConversionGoesOnAfterItsSwitch(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 5))
	require.Equal(t, day.Complete, b.Run().State)
	var failed atomic.Bool
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call.Operation == "DeleteTable" && !failed.Swap(true) { // That of the copy's own entry, which follows the switch.
			http.Error(w, `{"__type":"AccessDeniedException"}`, http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	_, err := b.Convert()
	require.ErrorContains(t, err, "AccessDenied")
	_, err = b.Convert()
	require.NoError(t, err)
	b.Configure("transactional: true")
	b.RequireExact()
}
