package format

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
)

// ParquetKind is what a value in a Parquet file is.
type ParquetKind int

// The kinds that can be read.
const (
	ParquetString ParquetKind = iota
	ParquetBinary
	ParquetBoolean
	ParquetInt
	ParquetBigInt
	ParquetUint32
	ParquetUint64
	ParquetFloat
	ParquetDouble
	ParquetDecimal
	ParquetDate
	ParquetTimestamp
	ParquetArray
	ParquetMap
	ParquetStruct
	ParquetTime
	ParquetUUID
)

// ParquetField is a column of a Parquet file, or a part of one.
type ParquetField struct {
	Name             string // In lower case.
	Kind             ParquetKind
	Precision, Scale int            // Of a decimal.
	Fields           []ParquetField // An array's item, a map's key and value, or a struct's fields.

	levels      parquetLevels // Those at which it is not NULL.
	first, end  int           // The file's leaf columns that hold it.
	ticksPerMil int64         // Of a time of day, or a timestamp in 64 bits.
}

// parquetLevels are Parquet's definition and repetition levels, and how deep in the schema they are reached.
type parquetLevels struct{ defined, repeated, depth int16 }

func (l parquetLevels) inList() parquetLevels {
	return parquetLevels{l.defined + 1, l.repeated + 1, l.depth}
}

// kindTypes are what Athena reads each kind as. It has no unsigned types, so a query undoes the sign.
var kindTypes = map[ParquetKind]schema.Type{
	ParquetString: schema.String, ParquetBinary: schema.Binary, ParquetBoolean: schema.Boolean,
	ParquetInt: schema.Int, ParquetUint32: schema.Int, ParquetBigInt: schema.BigInt, ParquetUint64: schema.BigInt,
	ParquetFloat: schema.Float, ParquetDouble: schema.Double, ParquetDate: schema.Date, ParquetTimestamp: schema.Timestamp,
	ParquetArray: schema.Array, ParquetMap: schema.Map, ParquetStruct: schema.Struct,
}

// BeyondQueries reports whether the field, or a part of it, is one that Athena would round or has no type for.
func (p ParquetField) BeyondQueries() bool {
	return p.Kind == ParquetTimestamp && p.ticksPerMil != 1 || p.Kind == ParquetTime || p.Kind == ParquetUUID ||
		slices.ContainsFunc(p.Fields, ParquetField.BeyondQueries)
}

// Type returns the field's type in a Glue table over the file.
func (p ParquetField) Type() schema.Type {
	if p.Kind == ParquetDecimal {
		return schema.DecimalOf(p.Precision, p.Scale)
	}
	if p.Fields == nil {
		return kindTypes[p.Kind]
	}
	parts := make([]string, len(p.Fields))
	for i, part := range p.Fields {
		parts[i] = string(part.Type())
		if p.Kind == ParquetStruct {
			parts[i] = part.Name + ":" + parts[i]
		}
	}
	return kindTypes[p.Kind].Of(parts)
}

// typeName returns the config's type that holds the field's values exactly.
func (p ParquetField) typeName() string {
	switch p.Kind {
	case ParquetBoolean:
		return "boolean"
	case ParquetInt:
		return "int"
	case ParquetBigInt, ParquetUint32:
		return "bigint"
	case ParquetFloat, ParquetDouble:
		return "double"
	case ParquetDate:
		return "date"
	case ParquetTimestamp:
		return "timestamp"
	case ParquetArray, ParquetMap, ParquetStruct:
		return "json"
	default:
		return "string"
	}
}

// parquetSchema numbers the leaf columns as it meets them.
type parquetSchema struct{ leaves int }

func (s *parquetSchema) fields(group *pqschema.GroupNode, at parquetLevels) ([]ParquetField, error) {
	if n := group.NumFields(); n == 0 || n > MaxFields {
		return nil, fault.New(fault.Failed, "%.100q has %d columns, and the limits are 1 and %d: write the file with others",
			group.Name(), n, MaxFields)
	}
	var fields []ParquetField
	for i := range group.NumFields() {
		field, err := s.field(group.Field(i), at)
		if err != nil {
			return nil, err
		}
		field.Name = strings.ToLower(group.Field(i).Name())
		if !utf8.ValidString(group.Field(i).Name()) || slices.ContainsFunc(fields, func(p ParquetField) bool { return p.Name == field.Name }) {
			return nil, fault.New(fault.Failed, "the column name %.100q is not UTF-8, "+
				"or is there twice if letter case is ignored: rename it", group.Field(i).Path())
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func (s *parquetSchema) field(node pqschema.Node, at parquetLevels) (ParquetField, error) {
	switch node.RepetitionType() {
	case parquet.Repetitions.Optional:
		at.defined++
	case parquet.Repetitions.Repeated:
		item, err := s.value(node, at.inList())
		return ParquetField{Kind: ParquetArray, Fields: []ParquetField{item}, levels: at, first: item.first, end: item.end}, err
	}
	return s.value(node, at)
}

// value describes a node whose own repetition is already counted in the levels.
func (s *parquetSchema) value(node pqschema.Node, at parquetLevels) (p ParquetField, err error) {
	at.depth++
	if at.depth > schema.MaxTypeDepth {
		return p, fault.New(fault.Failed, "the column %.100q nests more than %d deep: flatten it", node.Path(), schema.MaxTypeDepth)
	}
	p = ParquetField{levels: at, first: s.leaves}
	switch node := node.(type) {
	case *pqschema.GroupNode:
		p.Kind, p.Fields, err = s.group(node, at)
	case *pqschema.PrimitiveNode:
		s.leaves++
		if !p.setScalar(node) {
			err = unreadableType(node, node.PhysicalType().String()+" "+node.LogicalType().String())
		}
	}
	p.end = s.leaves
	return p, err
}

func unreadableType(node pqschema.Node, name string) error {
	return fault.New(fault.Failed, "the column %.100q has the Parquet type %s, which daybook does not read: write it as a string",
		node.Path(), name)
}

func (s *parquetSchema) group(node *pqschema.GroupNode, at parquetLevels) (ParquetKind, []ParquetField, error) {
	if node.LogicalType().IsNone() {
		fields, err := s.fields(node, at)
		return ParquetStruct, fields, err
	}
	if node.NumFields() == 1 && node.Field(0).RepetitionType() == parquet.Repetitions.Repeated {
		repeated := node.Field(0)
		inner, isGroup := repeated.(*pqschema.GroupNode)
		switch node.LogicalType().(type) {
		case pqschema.ListLogicalType:
			// Older writers repeat the item itself, which the format tells by its shape and its name.
			if !isGroup || inner.NumFields() != 1 || inner.Name() == "array" || inner.Name() == node.Name()+"_tuple" {
				item, err := s.value(repeated, at.inList())
				return ParquetArray, []ParquetField{item}, err
			}
			item, err := s.field(inner.Field(0), at.inList())
			return ParquetArray, []ParquetField{item}, err
		case pqschema.MapLogicalType:
			if isGroup && inner.NumFields() == 2 {
				pair, err := s.fields(inner, at.inList())
				if err == nil && !slices.Contains([]ParquetKind{ParquetString, ParquetInt, ParquetBigInt}, pair[0].Kind) {
					err = unreadableType(node, "Map with keys that are neither strings nor integers")
				}
				return ParquetMap, pair, err
			}
		}
	}
	return 0, nil, unreadableType(node, node.LogicalType().String())
}

var plainKinds = map[parquet.Type]ParquetKind{
	parquet.Types.Boolean: ParquetBoolean, parquet.Types.Int32: ParquetInt, parquet.Types.Int64: ParquetBigInt,
	parquet.Types.Int96: ParquetTimestamp, parquet.Types.Float: ParquetFloat, parquet.Types.Double: ParquetDouble,
	parquet.Types.ByteArray: ParquetBinary, parquet.Types.FixedLenByteArray: ParquetBinary,
}

var ticksPerMil = map[pqschema.TimeUnitType]int64{pqschema.TimeUnitMillis: 1, pqschema.TimeUnitMicros: 1e3, pqschema.TimeUnitNanos: 1e6}

func (p *ParquetField) setScalar(node *pqschema.PrimitiveNode) (ok bool) {
	p.Kind, ok = plainKinds[node.PhysicalType()]
	switch logical := node.LogicalType().(type) {
	case pqschema.NoLogicalType, pqschema.NullLogicalType:
	case pqschema.StringLogicalType, pqschema.EnumLogicalType, pqschema.JSONLogicalType:
		p.Kind = ParquetString
	case pqschema.IntLogicalType:
		if !logical.IsSigned() && logical.BitWidth() == 32 {
			p.Kind = ParquetUint32
		} else if !logical.IsSigned() && logical.BitWidth() == 64 {
			p.Kind = ParquetUint64
		}
	case pqschema.DecimalLogicalType:
		p.Kind, p.Precision, p.Scale = ParquetDecimal, int(logical.Precision()), int(logical.Scale())
		return p.Precision <= schema.MaxPrecision
	case pqschema.DateLogicalType:
		p.Kind = ParquetDate
	case pqschema.TimestampLogicalType:
		p.Kind, p.ticksPerMil = ParquetTimestamp, ticksPerMil[logical.TimeUnit()]
		return p.ticksPerMil != 0
	case pqschema.TimeLogicalType:
		p.Kind, p.ticksPerMil = ParquetTime, ticksPerMil[logical.TimeUnit()]
		return p.ticksPerMil != 0
	case pqschema.UUIDLogicalType:
		p.Kind = ParquetUUID
		return node.TypeLength() == len(uuid.UUID{})
	default:
		return false
	}
	return ok
}
