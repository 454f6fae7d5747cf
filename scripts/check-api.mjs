// Lists the public API from the built declarations, and fails if it differs from the listing.
// Usage, after `npm run build`: node scripts/check-api.mjs [--write] [listing]
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { createTwoFilesPatch } from 'diff'
import ts from 'typescript'

const root = fileURLToPath(new URL('..', import.meta.url))
const { values, positionals } = parseArgs({ options: { write: { type: 'boolean' } }, allowPositionals: true })
const listing = positionals[0] ?? resolve(root, 'api.txt')
const { name, exports } = JSON.parse(readFileSync(resolve(root, 'package.json'), 'utf8'))
const entries = Object.entries(exports)
  .filter(([, { types }]) => types)
  .map(([path, { types }]) => ({ specifier: name + path.slice(1), file: resolve(root, types) }))

if (!entries.every(({ file }) => existsSync(file))) {
  console.error('The declarations are not built. Run "npm run build" first.')
  process.exit(2)
}

// Other packages' types are only named, so they need not be read.
const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] }
const host = ts.createCompilerHost(options)
host.resolveModuleNameLiterals = (literals, from) =>
  literals.map(({ text }) =>
    text.startsWith('.') ? ts.resolveModuleName(text, from, options, host) : { resolvedModule: undefined },
  )
const program = ts.createProgram({ rootNames: entries.map(({ file }) => file), options, host })
const checker = program.getTypeChecker()
const printer = ts.createPrinter({ removeComments: true })

const target = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node)
const isOurs = (node) => ts.isSourceFile(statementOf(node).parent ?? node) && !ts.isSourceFile(node)
const declarationsOf = (symbol) => (symbol ? (target(symbol).declarations ?? []).filter(isOurs).map(statementOf) : [])

// The bundler adds `$1` to a name that two files use, and private members are nobody's business.
const print = (node) =>
  printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^declare /, '')
    .replace(/(?<=\w)\$\d+/g, '')
    .replace(/^ +(#private|private .*);\n/gm, '')

const reached = new Set()
function reach(node) {
  if (ts.isIdentifier(node)) for (const found of declarationsOf(checker.getSymbolAtLocation(node))) reached.add(found)
  ts.forEachChild(node, reach)
}

const exported = new Set()
const sections = entries.map(({ specifier, file }) => {
  const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
  const items = symbols
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((symbol) => {
      const declarations = declarationsOf(symbol)
      for (const node of declarations) exported.add(node)
      const from = symbol.declarations[0].parent.parent.moduleSpecifier?.text
      return declarations.map(print).join('\n') || `${symbol.name}, from ${from ?? 'another package'}`
    })
  return [`# ${specifier}`, ...items].join('\n\n')
})
for (const node of exported) reached.add(node)
for (const node of reached) reach(node)
const unnamed = [...reached].filter((node) => !exported.has(node)).map(print)
if (unnamed.length > 0) {
  console.error(`${unnamed.sort().join('\n\n')}\n\nUsers can reach these but not import them. Export them.`)
  process.exitCode = 1
}
const actual = `${sections.join('\n\n')}\n`

const recorded = existsSync(listing) ? readFileSync(listing, 'utf8').replaceAll('\r\n', '\n') : ''
if (values.write) writeFileSync(listing, actual)
else if (actual !== recorded) {
  console.error(createTwoFilesPatch(listing, 'built', recorded, actual))
  console.error('The public API has changed. If that is meant, run "node scripts/check-api.mjs --write".')
  process.exitCode = 1
}
