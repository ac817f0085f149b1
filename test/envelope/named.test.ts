import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSchema } from '../../collector/keys/schema-file.ts';
import { readNamed } from '../../collector/protocols/envelope/schema.ts';
import { tempFolder } from '../support/cli.ts';

test.each([
  ['syntax = "proto2";', 'optional'],
  ['syntax = "proto3";', ''],
  ['edition = "2023"; option features.field_presence = IMPLICIT;', ''],
])('under %s a message is shown as it was sent', (syntax, label) => {
  const file = join(tempFolder(), 'team.proto');
  writeFileSync(
    file,
    `${syntax} package team; import "google/protobuf/descriptor.proto"; import "google/protobuf/timestamp.proto";
    extend google.protobuf.FieldOptions { ${label} bool secret = 50000; }
    enum Stage { A = 0; B = 1; }
    message Control {
      message Inner { ${label} int32 progress = 1; }
      ${label} Stage stage = 1; repeated Stage stages = 2; ${label} Inner inner = 3; map<string, string> notes = 4;
      ${label} google.protobuf.Timestamp sent_at = 5;
    }
    service ControlChannel { rpc StreamControl(stream Control) returns (stream Control); }`,
  );
  const read = (hex) => readNamed(loadSchema(file)('StreamControl').client, Buffer.from(hex, 'hex'));
  expect(read('')).toEqual({});
  expect(read('0807' + '1001' + '1007')).toEqual({ stage: 7, stages: ['B', 7] });
  expect(read('0800' + '1a020800')).toEqual({ stage: 'A', inner: { progress: 0 } });
  expect(read('2a020805')).toEqual({ sent_at: { seconds: '5' } });
  expect(read('22060a01611201ff')).toEqual({ notes: { a: '\ufffd' } });
});
