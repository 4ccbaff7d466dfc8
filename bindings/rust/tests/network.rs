use fwdprop::{Builder, Decision, Dense, Derivative, Engine, ErrorKind, Network};
use fwdprop::{Options, Precision, Result, Table};

fn assert_near(actual: &[f32], expected: &[f32]) {
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-5;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_near),
        "{actual:?} is not {expected:?}"
    );
}

fn assert_fails<T>(result: Result<T>, kind: ErrorKind, cause: &str) {
    let error = result.err().expect("the call should fail");
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}

fn classifier(options: &Options) -> Result<Network> {
    Builder::new(2)?
        .dense(Dense::new(2, 2, &[1.0, 2.0, 3.0, -4.0]))?
        .integer_labels(&[-7, 12])?
        .build_with(options)
}

#[test]
fn traces_the_unit_form_example() -> Result<()> {
    let weights = [0.2, -0.3, 0.4, 0.1, -0.5, 0.2];
    let net = Builder::new(3)?
        .min_max(&[20.0, 10000.0, 0.0], &[70.0, 90000.0, 4.0])?
        .dense(Dense::new(3, 2, &weights).sender_bias(&[0.1, -0.2, 0.3]).activation("sigmoid"))?
        .dense(Dense::new(2, 1, &[-0.3, -0.2]).sender_bias(&[-0.4, 0.25]).activation("sigmoid"))?
        .build()?;
    let stages = net.trace(&[45.0, 30000.0, 3.0])?;
    let [.., hidden, output] = &stages[..] else { panic!("{net:?}") };
    assert_eq!(hidden.step.weights, Some(&weights[..]));
    assert_eq!(hidden.step.activation, "sigmoid");
    assert_near(&hidden.z, &[0.025, 0.225]);
    assert_near(&hidden.a, &[0.50625, 0.556014]);
    assert_near(&output.a, &[0.398174]);
    Ok(())
}

#[test]
fn builds_every_kind_of_layer() -> Result<()> {
    let net = Builder::new(2)?
        .elementwise("mul", &[1.0, -1.0])?
        .layer_norm(2, Some(&[2.0, 1.0]), None, 0.0)?
        .dense(Dense::new(2, 2, &[1.0, 3.0, 0.0, 1.0]).transposed().bias(&[1.25, 0.0]))?
        .activation("relu")?
        .dense(Dense::new(2, 1, &[1.0, 1.0]))?
        .complement()?
        .decision(Decision::None)?
        .build()?;
    assert_near(&net.forward(&[3.0, 3.0])?, &[0.75, 0.25]);
    assert_eq!(net.forward(&[])?, []);
    assert_eq!(net.decision(), Decision::None);
    Ok(())
}

#[test]
fn predicts_after_a_round_trip() -> Result<()> {
    let net = Network::from_bytes(&classifier(&Options::new())?.to_bytes()?, &Options::new())?;
    assert_eq!(net.labels(), ["-7", "12"]);
    assert_eq!(net.inputs()[0].columns, 0..2);
    assert_eq!(net.predict(&[1.0, 0.0, 0.0, 1.0, f32::NAN, 0.0])?, [Some(1), Some(0), None]);
    Ok(())
}

#[test]
fn applies_options() -> Result<()> {
    let net = classifier(&Options::new().engine(Engine::Blas).threads(1).isa("portable"))?;
    assert_eq!(net.plan(1 << 20), (Engine::Blas, 1));
    assert_eq!(net.isa(), "portable");
    let absent = Network::from_bytes(&net.to_bytes()?, &Options::new().outputs(["absent"]));
    assert_fails(absent, ErrorKind::Argument, "absent");
    Ok(())
}

#[test]
fn options_replace_the_classes() -> Result<()> {
    let net = classifier(&Options::new().decision(Decision::Sign).labels(["left", "right"]))?;
    assert_eq!((net.decision(), net.decision_is_known()), (Decision::Sign, true));
    assert_eq!(net.labels(), ["left", "right"]);
    let both = net.classify(&[1.0, 0.0, 0.0, 1.0])?;
    assert_eq!(both.scores, [1.0, 2.0, 3.0, -4.0]);
    assert_eq!(both.classes, [Some(1), Some(1), Some(1), Some(0)]);
    assert_eq!(classifier(&Options::new().integer_labels([3, 5]))?.labels(), ["3", "5"]);
    let computed = Options::new().decision(Decision::Computed);
    assert_fails(classifier(&computed), ErrorKind::Argument, "decision");
    let bare = Builder::new(1)?.dense(Dense::new(1, 2, &[1.0, 2.0]))?.build()?;
    assert_eq!((bare.decision(), bare.decision_is_known()), (Decision::Argmax, false));
    Ok(())
}

/// The file has the outputs z = x and argmin z, for three columns.
#[test]
fn classes_come_from_the_file() -> Result<()> {
    let net = Network::from_bytes(include_bytes!("argmin.onnx"), &Options::new())?;
    assert_eq!(net.decision(), Decision::Computed);
    let both = net.classify(&[2.0, 1.0, 3.0])?;
    assert_eq!((both.scores, both.classes), (vec![2.0, 1.0, 3.0], vec![Some(1)]));
    Ok(())
}

#[test]
fn matches_columns_after_a_round_trip() -> Result<()> {
    let saved = classifier(&Options::new().feature_names(["age", "income"]))?.to_bytes()?;
    let net = Network::from_bytes(&saved, &Options::new())?;
    assert_eq!(net.feature_names(), ["age", "income"]);
    assert_eq!(net.match_columns(&["Income", "id", "age"])?, Some(vec![2, 0]));
    assert_fails(net.match_columns(&["age", "id"]), ErrorKind::Argument, "income");
    assert_eq!(classifier(&Options::new())?.match_columns(&["age", "id"])?, None);
    Ok(())
}

#[test]
fn threads_share_a_network() -> Result<()> {
    let net = &classifier(&Options::new())?;
    std::thread::scope(|scope| {
        for value in [1.0, 2.0, 3.0, 4.0] {
            scope.spawn(move || {
                let y = net.forward(&[value, 0.0].repeat(1000)).unwrap();
                assert_eq!(y, [value, 2.0 * value].repeat(1000));
            });
        }
    });
    Ok(())
}

#[test]
fn a_workspace_outlives_its_network_on_another_thread() -> Result<()> {
    let mut workspace = classifier(&Options::new())?.workspace()?;
    let run = move || {
        let mut y = [0.0; 2];
        workspace.forward_into(&[1.0, 10.0], &mut y).map(|()| y)
    };
    assert_eq!(std::thread::spawn(run).join().unwrap()?, [31.0, -38.0]);
    Ok(())
}

#[test]
fn failures_name_their_cause() -> Result<()> {
    use ErrorKind::{Argument, Format, Io};
    let net = classifier(&Options::new())?;
    let (one, three) = ([0.0], [0.0; 3]);
    assert_fails(net.forward(&three), Argument, "x has 3 values");
    assert_fails(net.trace(&one), Argument, "x has 1 values");
    assert_fails(net.forward_into(&[0.0; 4], &mut [0.0; 2]), Argument, "y has 2");
    assert_fails(net.workspace()?.forward_into(&[0.0; 2], &mut []), Argument, "y has 0");
    assert_fails(Network::load("absent.onnx"), Io, "absent.onnx");
    assert_fails(Network::load("a\0b"), Argument, "nul byte");
    assert_fails(Network::from_bytes(b"{", &Options::new()), Format, "JSON");

    let mut builder = Builder::new(1)?;
    assert_fails(builder.dense(Dense::new(1, 2, &one)), Argument, "weights has 1");
    assert_fails(builder.dense(Dense::new(1 << 63, 2, &[])), Argument, "weights has 0");
    assert_fails(builder.dense(Dense::new(1, 3, &three).bias(&one)), Argument, "bias has 1");
    assert_fails(builder.min_max(&one, &three), Argument, "max has 3");
    assert_fails(builder.layer_norm(1, Some(&three), None, 0.0), Argument, "scale has 3");
    assert_fails(builder.activation("wiggle"), Argument, "wiggle");
    Ok(())
}

#[test]
fn large_layers_take_the_precision() -> Result<()> {
    let int8 = Options::new().precision(Precision::Int8);
    let weights = vec![1.0 / 128.0; 128 * 128];
    let net = Builder::new(128)?.dense(Dense::new(128, 128, &weights))?.build_with(&int8)?;
    assert_eq!((net.precision(), net.steps()[0].precision), (Precision::Int8, Precision::Int8));
    assert_near(&net.forward(&[1.0; 128])?, &[1.0; 128]);
    assert_eq!(classifier(&int8)?.steps()[0].precision, Precision::Float32);
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_of_any_layout() -> Result<()> {
    use ndarray::{array, s, Array2};
    let net = classifier(&Options::new())?;
    let weights = array![[1.0, 2.0], [3.0, -4.0]];
    let table = Array2::from_shape_fn((70, 70), |(row, column)| (row * 3 + column) as f32);
    let row = array![1.0, 10.0];
    for x in [
        table.slice(s![.., 3..5]),
        table.slice(s![..2, ..]).reversed_axes(),
        table.slice(s![..;-3, ..4;-2]),
        table.slice(s![..1, ..2]),
        table.slice(s![..0, ..2]),
        row.broadcast((9, 2)).unwrap(),
    ] {
        assert_eq!(net.forward_array(x)?, x.dot(&weights));
        let mut columns = Array2::zeros((2, x.nrows()));
        net.forward_array_into(x, columns.view_mut().reversed_axes())?;
        assert_eq!(columns.t(), x.dot(&weights));
    }
    assert_fails(
        net.forward_array(table.view()),
        ErrorKind::Argument,
        "(70, 70), but needs (70, 2)",
    );
    Ok(())
}

/// Gives (time - 2^30, a number for the colour).
fn typed_model(options: Options) -> Result<Network> {
    Network::from_bytes(include_bytes!("../../../tests/cpp/typed.onnx"), &options)
}

#[test]
fn runs_tables_of_numbers_and_text() -> Result<()> {
    let net = typed_model(Options::new().outputs(["y"]))?;
    let (times, counts) = ([1073741824.5, 1073741827.0], [1073741825_i64, 1073741829]);
    let table = Table::new(2)?.column(&times)?.text(["red", "blue"])?;
    assert_eq!(net.forward_table::<f64>(&table)?, [0.5, 1.0, 3.0, 2.0]);
    assert_eq!(net.classify_table(&table)?.classes, [Some(1), Some(0)]);

    let mut y = [0.0_f32; 4];
    let table = Table::new(2)?.column(&counts)?.text([Some("blue"), None])?;
    net.workspace()?.forward_table_into(&table, &mut y)?;
    assert_eq!(y, [1.0, 2.0, 5.0, -1.0]);

    let matrix = Table::new(2)?.columns(&[1_u8, 10, 0, 1], 2)?;
    assert_eq!(
        classifier(&Options::new())?.forward_table::<f32>(&matrix)?,
        [31.0, -38.0, 3.0, -4.0]
    );

    let argument = ErrorKind::Argument;
    assert_fails(net.forward_table::<f32>(&matrix), argument, "text");
    assert_fails(net.workspace()?.forward_table_into(&table, &mut y[1..]), argument, "y has 3");
    assert_fails(Table::new(3)?.column(&times), argument, "cells has 2");
    assert_fails(Table::new(3)?.text(["red"]), argument, "cells has 1");
    Ok(())
}

#[test]
fn reads_metadata() -> Result<()> {
    assert_eq!(typed_model(Options::new().outputs(["y"]))?.metadata()["units"], "seconds");
    Ok(())
}

#[test]
fn a_sample_needs_deterministic() -> Result<()> {
    let noisy = Options::new().outputs(["noisy"]);
    assert_fails(typed_model(noisy.clone()), ErrorKind::Unsupported, "deterministic");
    assert_eq!(typed_model(noisy.deterministic(true))?.output_width(), 2);
    Ok(())
}

#[test]
fn takes_derivatives() -> Result<()> {
    let net = classifier(&Options::new())?;
    let run = |derivative: Derivative, x: &[f32]| net.derive(&derivative)?.forward(x);
    let jacobian = Derivative::jacobian;
    assert_eq!(run(jacobian(), &[1.0, 10.0])?, [31.0, -38.0, 1.0, 3.0, 2.0, -4.0]);
    assert_eq!(
        run(jacobian().column_major().without_value(), &[1.0, 10.0])?,
        [1.0, 2.0, 3.0, -4.0]
    );
    assert_eq!(run(Derivative::vjp().without_value(), &[0.0, 0.0, 1.0, 10.0])?, [21.0, -37.0]);
    assert_eq!(run(Derivative::jvp().inputs([1]).without_value(), &[0.0, 0.0, 2.0])?, [6.0, -8.0]);
    assert_eq!(run(Derivative::hessian().without_value(), &[1.0; 4])?, [0.0; 4]);
    assert_fails(net.derive(&jacobian().inputs([])), ErrorKind::Argument, "at least one");
    Ok(())
}
