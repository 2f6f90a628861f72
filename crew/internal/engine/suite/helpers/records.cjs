// What the JavaScript helpers share: the file of records that package suite reads.
const fs = require('fs')
const path = require('path')

const root = process.env.FOREMAN_SUITE_ROOT

exports.relative = (file) => path.relative(root, file)

// Returns the absolute paths of the files to run, or null for all.
exports.only = () => {
  const { only } = JSON.parse(fs.readFileSync(path.join(__dirname, 'options.json'), 'utf8'))
  return only && only.every((t) => t.file || t.runner === 'go' || t.runner === 'cargo')
    ? [...new Set(only.filter((t) => t.file).map((t) => path.join(root, t.file)))]
    : null
}

// Starts a run's file, and returns the function that adds a record to it.
exports.open = (runner) => {
  const file = path.join(__dirname, 'out', `${runner}-${process.pid}-${process.hrtime.bigint()}.jsonl`)
  const write = (record) => {
    if (record.name) record.name = record.name.split(root).join('.')
    if (record.output) record.output = record.output.slice(0, 8192)
    try {
      fs.appendFileSync(file, JSON.stringify(record) + '\n')
    } catch {
      write.failed = true // the run must then never look finished
    }
  }
  write({ runner })
  return (record) => write.failed || write(record)
}
