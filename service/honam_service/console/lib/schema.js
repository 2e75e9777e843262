// A version's columns, by what can be done with them.

/** Its features, and the columns that only formulas read. */
export const columnsOf = ({ features, sources = [] }) => [...features, ...sources];

/** The columns that a case gives, and that can change its score. */
export const sentColumns = (schema) => columnsOf(schema).filter((column) => !column.optional && !column.formula);

/** The names of the derived features that read a column. */
export const readersOf = ({ features }, name) =>
  features.filter((feature) => feature.reads?.includes(name)).map((feature) => feature.name);

/** The values of a column that have a name, as pairs of the value and its text. A missing value is "". */
export const levelsOf = ({ kind, categories = [], special_codes: codes = [], has_gaps: hasGaps }) => [
  ...(kind === "boolean" ? [false, true] : categories).map((value) => [value, String(value)]),
  ...codes.map((code) => [code, `code ${code}`]),
  ...(hasGaps ? [["", "(missing)"]] : []),
];
