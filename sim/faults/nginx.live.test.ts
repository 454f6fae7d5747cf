import { test } from 'vitest'
import { uploadThroughNginx } from './test-support/nginx.ts'

// `npm run test:slow` runs the live suites on the stand-in, but needs only Node. There, the e2e suite has this test.
test.runIf(process.env.SWITCH_LIVE)("an upload over nginx's limit is held, and the next message is answered", () =>
  uploadThroughNginx('real'),
)
