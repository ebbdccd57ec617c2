-- A small clinic, with the types and rules that only PostgreSQL has.
CREATE EXTENSION citext;
CREATE EXTENSION btree_gist;

CREATE TYPE urgency AS ENUM ('routine', 'soon', 'emergency');
CREATE DOMAIN money_amount AS numeric(8, 2) CHECK (VALUE >= 0);

CREATE TABLE patient (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email citext NOT NULL UNIQUE,
    allergies text[] NOT NULL DEFAULT '{}',
    details jsonb
);

CREATE TABLE visit (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    patient_id integer NOT NULL REFERENCES patient,
    room smallint NOT NULL,
    during tstzrange NOT NULL CHECK (NOT isempty(during)),
    urgency urgency NOT NULL DEFAULT 'routine',
    fee money_amount,
    paid_at timestamptz,
    EXCLUDE USING gist (room WITH =, during WITH &&)
);

CREATE VIEW unpaid AS SELECT id, patient_id, fee FROM visit WHERE paid_at IS NULL;

INSERT INTO patient (email, allergies) VALUES ('first@example.com', '{latex}'), ('second@example.com', '{}');
INSERT INTO visit (patient_id, room, during, urgency, fee, paid_at) VALUES
    (1, 1, '[2025-03-03 09:00, 2025-03-03 09:30)', 'routine', 40, '2025-03-03 09:35'),
    (2, 1, '[2025-03-03 09:30, 2025-03-03 10:00)', 'soon', 65.50, NULL);
