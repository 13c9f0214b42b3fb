//go:build rig

package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

const (
	draftsFolder   = warehouseFolder + "_daybook/drafts/"
	archivesFolder = warehouseFolder + "_daybook/archives/"
)

// A call is one request of the AWS SDK.
type call struct {
	athenaserver.Call
	body []byte
	w    http.ResponseWriter
	r    *http.Request
	next http.Handler
}

func (c *call) startsWrite() bool {
	var in struct{ QueryString string }
	return c.Operation == "StartQueryExecution" && json.Unmarshal(c.body, &in) == nil && isWrite(in.QueryString)
}

// refuse answers with an error in the service's own protocol.
func (c *call) refuse(status int, code, message string) {
	if c.Service == "s3" {
		c.w.WriteHeader(status)
		fmt.Fprintf(c.w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
		return
	}
	c.w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	c.w.WriteHeader(status)
	fmt.Fprintf(c.w, `{"__type": %q, "Message": %q}`, code, message)
}

// perform lets the call take effect, and keeps its reply from the caller.
func (c *call) perform() *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	c.next.ServeHTTP(reply, c.r)
	return reply
}

func (c *call) loseReply() {
	c.perform()
	panic(http.ErrAbortHandler) // Closes the connection.
}

func deliver(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()) // The caller may have been killed.
}

func (c *call) startsWith(verbs ...string) bool {
	return slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(c.Operation, verb) })
}

func (c *call) changesNothing() bool {
	return c.startsWith("Get", "Head", "List", "BatchGet", "AssumeRole")
}

func (c *call) puts(folder string) bool {
	return c.Operation == "PutObject" && strings.HasPrefix(c.Key, folder)
}

// removes is true for one object below the folder, or for several.
func (c *call) removes(folder string) bool {
	return c.Operation == "DeleteObject" && strings.HasPrefix(c.Key, folder) ||
		c.Operation == "DeleteObjects" && bytes.Contains(c.body, []byte("<Key>"+folder))
}

func (c *call) isState() bool { return strings.HasSuffix(c.Key, "/state.json") }

func (c *call) putsState() bool { return c.Operation == "PutObject" && c.isState() }

func (c *call) putsIntent() bool { return c.putsState() && holdsIntent(c.body) }

func holdsIntent(state []byte) bool { return bytes.Contains(state, []byte(`"intent"`)) }

func (c *call) putsHistory() bool { return c.puts(warehouseFolder + "_daybook/history/") }

func (c *call) movesPointer() bool { return c.puts(warehouseFolder + "_daybook/locations/") }

func (c *call) readsRaw() bool {
	return c.Operation == "GetObject" && strings.HasPrefix(c.Key, rawFolder)
}

func (c *call) readsTable() bool {
	return c.Operation == "GetObject" && strings.HasPrefix(c.Key, warehouseFolder+datasetPrefix) && !strings.Contains(c.Key, "/metadata/") &&
		!strings.HasSuffix(c.Key, ".json")
}

func (c *call) putsArchive() bool { return c.puts(archivesFolder) }

func (c *call) removesArchiveDraft() bool { return c.removes(archivesFolder) }

func (c *call) expiresRaw() bool { return c.removes(rawFolder) || c.Operation == "PutObjectTagging" }

func (c *call) uploadsDraft() bool {
	return c.puts(draftsFolder) && strings.HasSuffix(c.Key, ".parquet")
}

func (c *call) removesDraft() bool { return c.removes(draftsFolder) }

func (c *call) removesFiles() bool { return c.removes(warehouseFolder + datasetPrefix) }

func (c *call) copies() bool { return c.Operation == "CopyObject" }
