package sqlgen

import "fmt"

// DuckDBUseSchema creates a schema and makes it the default.
func DuckDBUseSchema(schema string) string {
	return fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; SET schema = %s", Ident(schema), String(schema))
}

// DuckDBSettings are those of every connection. It spills to spillDir, or not at all if that is "".
func DuckDBSettings(spillDir string) string {
	// DuckDB takes the first two from the host's TZ and locale: under th_TH, 2024 is the year 2567.
	return "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; " +
		// A filter or a join would gather the wide rows of many row groups into one batch.
		"SET enable_caching_operators = false; " +
		// The system caches local files already.
		"SET enable_external_file_cache = false; " +
		"SET temp_directory = " + String(spillDir) + "; "
}

// DuckDBStreaming lets rows pass from one file to another without being held. A join then holds its right
// side, whatever the estimates say, and a row group can end at a number of bytes.
const DuckDBStreaming = "SET disabled_optimizers = 'build_side_probe_side'; SET preserve_insertion_order = false; "

// DuckDBMemoryLimit selects the limit on memory, as text.
const DuckDBMemoryLimit = "SELECT current_setting('memory_limit')"

// DuckDBLimits sets the threads, and the bytes that they may hold together.
func DuckDBLimits(threads int, bytes uint64) string {
	return fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'", threads, bytes)
}
