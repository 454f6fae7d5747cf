import { test } from 'vitest'
import { uploadThroughNginx } from './test-support/nginx.ts'

test.each(['0.19', '0.32'])(
  "an upload over nginx's limit is held, and the next message is answered, on the %s stand-in",
  (dialect) => uploadThroughNginx(dialect),
)
