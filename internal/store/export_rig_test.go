//go:build rig

package store

import "context"

// CopyInParts is Copy as it works above 5 GiB, with S3's smallest parts.
func (s *S3) CopyInParts(ctx context.Context, from, to string) error {
	return s.copyObject(ctx, from, s.putInput(to, nil), 0, 5<<20)
}
