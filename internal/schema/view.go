package schema

// NestedSuffix follows a dataset's name in that of its view.
const NestedSuffix = "__nested"

// View is a stored query, as Athena runs it.
type View struct {
	Catalog, Name string
	Columns       []Column
	Select        string
}
