//go:build rig

package iam_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/daybook/daybook/test/rig/athenaserver"
	"github.com/daybook/daybook/test/testbed"
)

// recorder turns the rig's calls into requests. It is a hook because some resources are named only in a call's body.
type recorder struct {
	*testbed.Bed
	mu       sync.Mutex
	calls    int
	requests map[request]bool
}

func (rec *recorder) hook(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
	body, _ := io.ReadAll(r.Body) // The server has buffered it.
	r.Body = io.NopCloser(bytes.NewReader(body))
	requests, err := rec.requestsOf(call, r, body)
	if err != nil {
		rec.T.Errorf("%+v: %v", call, err)
	}
	rec.mu.Lock()
	rec.calls++
	for _, r := range requests {
		rec.requests[r] = true
	}
	rec.mu.Unlock()
	next.ServeHTTP(w, r)
}

// during adds the requests that do makes to a set.
func (rec *recorder) during(into map[request]bool, do func()) {
	rec.calls, rec.requests = len(rec.Rig.Athena.Calls()), into
	rec.Rig.Athena.SetCallHook(rec.hook)
	do()
	rec.Rig.Athena.SetCallHook(nil)
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if served := len(rec.Rig.Athena.Calls()); rec.calls != served {
		rec.T.Fatalf("mapped %d of %d calls", rec.calls, served)
	}
}

func (rec *recorder) requestsOf(call athenaserver.Call, r *http.Request, body []byte) (requests []request, err error) {
	action := call.Service + ":" + call.Operation
	switch call.Service {
	case "s3":
		return s3Requests(call, r, body)
	case "sts":
		if call.Operation == "GetCallerIdentity" {
			return nil, nil // It needs no permission.
		}
	case "secretsmanager":
		var in struct{ SecretID string }
		err := json.Unmarshal(body, &in)
		return []request{{action, strings.Replace(in.SecretID, rec.Dataset.Config.MaskKey, "MASK_KEY_ARN", 1)}}, err
	case "athena":
		var in struct{ WorkGroup string }
		err := json.Unmarshal(body, &in)
		return []request{{action, "arn:aws:athena:REGION:ACCOUNT:workgroup/" + cmp.Or(in.WorkGroup, "primary")}}, err
	case "glue":
		var in struct {
			DatabaseName, TableName, Name string
			DatabaseInput, TableInput     struct{ Name string }
		}
		err := json.Unmarshal(body, &in)
		resources := []string{"catalog", "database/" + cmp.Or(in.DatabaseName, in.DatabaseInput.Name, in.Name)}
		if in.DatabaseName != "" {
			resources = append(resources, "table/"+in.DatabaseName+"/"+cmp.Or(in.TableName, in.TableInput.Name, in.Name))
		}
		if call.Operation == "GetTables" { // It returns those that the caller may see.
			resources[2] += testbed.Name + "__raw"
		}
		for _, resource := range resources {
			requests = append(requests, request{action, "arn:aws:glue:REGION:ACCOUNT:" + resource})
		}
		return requests, err
	}
	return []request{{action, "*"}}, nil
}

func s3Requests(call athenaserver.Call, r *http.Request, body []byte) (requests []request, err error) {
	bucket := "arn:aws:s3:::" + call.Bucket
	action, object := "s3:"+call.Operation, bucket+"/"+call.Key
	switch call.Operation {
	case "ListObjectsV2":
		return []request{{"s3:ListBucket", bucket}}, nil
	case "ListObjectVersions":
		return []request{{"s3:ListBucketVersions", bucket}}, nil
	case "ListMultipartUploads":
		return []request{{"s3:ListBucketMultipartUploads", bucket}}, nil
	case "HeadObject":
		action = "s3:GetObject"
	case "CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload":
		action = "s3:PutObject"
	case "CopyObject": // IAM has no such action: a copy reads one object and writes another.
		source, err := url.PathUnescape(strings.TrimPrefix(r.Header.Get("X-Amz-Copy-Source"), "/"))
		return []request{{"s3:GetObject", "arn:aws:s3:::" + source}, {"s3:PutObject", object}}, err
	case "DeleteObjects":
		var in struct {
			Objects []struct {
				Key     string
				Version string `xml:"VersionId"`
			} `xml:"Object"`
		}
		err := xml.Unmarshal(body, &in)
		for _, o := range in.Objects {
			if action = "s3:DeleteObject"; o.Version != "" {
				action += "Version"
			}
			requests = append(requests, request{action, bucket + "/" + o.Key})
		}
		return requests, err
	}
	if r.URL.Query().Has("versionId") {
		action = strings.Replace(action, "Object", "ObjectVersion", 1)
	}
	if call.IfMatch != "" { // Comparing an ETag counts as reading.
		requests = append(requests, request{"s3:GetObject", object})
	}
	return append(requests, request{action, object}), nil
}
