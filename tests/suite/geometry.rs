use glam::DVec3;
use portalscope::geometry::{Bounds, BoxTree, Plane, Polytope, Split, Winding, triangle_normal, triangulate};
use portalscope::world::Pvs;
use proptest::prelude::*;

fn point(reach: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-reach..reach).prop_map(DVec3::from)
}

/// Planes that pass the origin at a distance in the range, with the origin behind them.
fn plane(distance: std::ops::Range<f64>) -> impl Strategy<Value = Plane> {
    let normal = prop_oneof![point(1.0), point(1.5).prop_map(DVec3::round)];
    (normal, distance).prop_map(|(normal, dist)| Plane { normal: normal.normalize_or(DVec3::Z), dist })
}

fn cube() -> Bounds {
    Bounds::point(DVec3::ZERO).grown(256.0)
}

fn polygon() -> impl Strategy<Value = (Winding, Plane)> {
    (plane(0.0..30.0), prop::collection::vec(plane(60.0..200.0), 0..8)).prop_map(|(plane, walls)| {
        (Winding::bounded(&plane, walls.into_iter().chain(cube().planes()), 1e-6).unwrap(), plane)
    })
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_split_keeps_the_area_and_the_facing((winding, face_plane) in polygon(), cut in plane(0.0..40.0)) {
        if let Split::Across { front, back } = winding.split(&cut, 1e-6) {
            prop_assert!((front.area() + back.area() - winding.area()).abs() < 1e-3);
            for &corner in front.iter() {
                prop_assert!(cut.distance(corner) > -1e-5, "{corner} is behind");
            }
            for &corner in back.iter() {
                prop_assert!(cut.distance(corner) < 1e-5, "{corner} is in front");
            }
            prop_assert!(
                front
                    .fan()
                    .chain(back.fan())
                    .all(|triangle| triangle_normal(triangle).dot(face_plane.normal) > -1e-6)
            );
        }
    }

    #[test]
    fn the_hull_of_the_pieces_is_the_whole(
        (winding, face_plane) in polygon(),
        cuts in prop::collection::vec(plane(0.0..60.0), 1..6),
    ) {
        let mut corners = Vec::new();
        let inner = winding.clone().subtract(cuts, 1e-6, |piece| corners.extend(piece.iter()));
        corners.extend(inner.iter().flat_map(|piece| piece.iter()));
        let hull = Winding::hull(corners, face_plane.normal);
        prop_assert!((hull.area() / winding.area() - 1.0).abs() < 1e-4);
        prop_assert!(hull.len() <= winding.len());
        prop_assert!(hull.fan().all(|triangle| triangle_normal(triangle).dot(face_plane.normal) > 0.0));
    }

    #[test]
    fn triangles_use_every_point_and_cover_the_polygon(
        (winding, face_plane) in polygon(),
        cuts in 1..5usize,
    ) {
        let winding = winding.welded(16.0);
        let points: Vec<DVec3> = winding
            .edges()
            .flat_map(|(a, b)| (0..cuts).map(move |i| a.lerp(b, i as f64 / cuts as f64)))
            .collect();
        let areas: Vec<f64> = triangulate(&points, face_plane.normal)
            .iter()
            .map(|t| triangle_normal(t.map(|i| points[i as usize])).dot(face_plane.normal) / 2.0)
            .collect();
        prop_assert_eq!(areas.len(), points.len() - 2);
        prop_assert!(areas.iter().all(|&area| area > 1e-4));
        prop_assert!((areas.iter().sum::<f64>() - winding.area()).abs() < 1e-3);
    }

    #[test]
    fn a_solid_has_the_corners_and_volume_that_its_faces_give(
        walls in prop::collection::vec(plane(20.0..200.0), 0..10),
    ) {
        let solid = Polytope::new(&cube(), walls.iter().copied());
        let all: Vec<Plane> = walls.into_iter().chain(cube().planes()).collect();
        let faces: Vec<_> = all
            .iter()
            .filter_map(|plane| Some((Winding::bounded(plane, all.iter().copied(), 1e-6)?, plane.dist)))
            .collect();
        for corner in faces.iter().flat_map(|(face, _)| face.iter()) {
            prop_assert!(solid.corners().iter().any(|found| found.distance(*corner) < 1e-4));
        }
        let volume: f64 = faces.iter().map(|(face, dist)| face.area() * dist / 3.0).sum();
        prop_assert!(solid.has_volume(volume * 0.999), "less than {volume}");
        prop_assert!(!solid.has_volume(volume * 1.001), "more than {volume}");
    }

    #[test]
    fn the_box_tree_misses_nothing(
        corners in prop::collection::vec((point(500.0), point(500.0)), 0..40),
        probe in point(400.0),
    ) {
        let boxes: Vec<Bounds> = corners.into_iter().map(|(a, b)| Bounds::of([a, b])).collect();
        let probe = Bounds::point(probe).grown(50.0);
        let mut found = Vec::new();
        BoxTree::new(boxes.iter().copied()).overlapping(probe, |item| found.push(item));
        prop_assert!((0..boxes.len()).all(|i| found.contains(&i) || !boxes[i].overlaps(&probe)));
        prop_assert!(found.iter().all(|&i| boxes[i].overlaps(&probe.grown(1.0))));
    }

    #[test]
    fn only_mutual_pairs_are_kept(
        clusters in 1..150u32,
        pairs in prop::collection::vec((0..150u32, 0..150u32), 0..4000),
    ) {
        let mut pvs = Pvs::new(clusters as usize);
        let words = pvs.row_words();
        for (from, to) in
            pairs.into_iter().map(|(from, to)| ((from % clusters) as usize, (to % clusters) as usize))
        {
            pvs.words_mut()[from * words + to / 64] |= 1 << (to % 64);
        }
        let before = pvs.clone();
        pvs.keep_mutual();
        prop_assert!(
            (0..clusters)
                .all(|a| (0..clusters).all(|b| pvs.sees(a, b) == (before.sees(a, b) && before.sees(b, a))))
        );
    }
}

#[test]
fn the_faces_of_a_box_face_out() {
    for (face, plane) in cube().faces().iter().zip(cube().planes()) {
        assert_eq!(Plane::through([face[0], face[1], face[2]]), Some(plane));
    }
}
